package messaging_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/antchfx/xmlquery"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
	"github.com/stepmesh/stepmesh/stepsdk/steptest"
)

const tillSchema = `<schema xmlns="http://www.w3.org/2001/XMLSchema" xmlns:t="urn:till" targetNamespace="urn:till" elementFormDefault="qualified">
<element name="Ask" type="t:Content"/><element name="Visit" type="t:Content"/><element name="Undeclared" type="t:Content"/>
<complexType name="Content">%s</complexType>
<complexType name="Base"><sequence maxOccurs="unbounded"><element name="y"/><element name="x"/></sequence></complexType>
<group name="Pair"><sequence><element name="q"/><element name="p"/></sequence></group>
<element name="payment" abstract="true" type="t:Base"/>
<element name="card" substitutionGroup="t:payment"/><element name="debit" substitutionGroup="t:card"/>
</schema>`

const tillWSDL = `<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:s="http://schemas.xmlsoap.org/wsdl/soap/" xmlns:t="urn:till" targetNamespace="urn:till">
<import location="till.xsd"/>
<message name="In"><part name="body" element="t:Ask"/><part name="head" element="t:Visit"/></message>
<portType name="Till"><operation name="Ask"><input message="t:In"/></operation></portType>
<binding name="Till" type="t:Till"><s:binding/><operation name="Ask"><input><s:body/><s:header message="t:In" part="head"/></input></operation></binding>
<service name="Till"><port name="Till" binding="t:Till"/></service>
</definitions>`

const tillMapping = `team: till
system: Till
mappings: {v1: main}
channels:
  main:
    url: %s
    wsdl: till.wsdl
    namespaces: {t: "urn:till", z: "urn:other"}
    participants:
      Shop:
        sends:
          Ask: {operation: Ask, fixed: {%s}}
`

// sendPaths sets each path to its own text, in the body and in two headers. It returns those three elements as sent, and the schema's file.
func sendPaths(t *testing.T, model string, paths []string) (sent []*xmlquery.Node, schema string) {
	bodies := make(chan []byte, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- body
	}))
	t.Cleanup(server.Close)
	var fixed []string
	for _, from := range []string{"", "/soap:Envelope/soap:Header/Visit/", "/soap:Envelope/soap:Header/t:Undeclared/"} {
		for _, path := range paths {
			fixed = append(fixed, fmt.Sprintf("%q: %q", from+path, path))
		}
	}
	dir := t.TempDir()
	for name, text := range map[string]string{
		"till.xsd": fmt.Sprintf(tillSchema, model), "till.wsdl": tillWSDL, "mapping.yaml": fmt.Sprintf(tillMapping, server.URL, strings.Join(fixed, ",\n            ")),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	steptest.New(t, listening(t, filepath.Join(dir, "mapping.yaml")).Team, steptest.Tags("@mapping:v1")).Step(`Shop sends "Ask" to Till`)
	top, err := xmlquery.Parse(strings.NewReader(string(<-bodies)))
	require.NoError(t, err)
	assert.Equal(t, "Header", xmlquery.FindOne(top, "/*/*[1]").Data)
	sent = xmlquery.Find(top, "/*/*/*")
	require.Len(t, sent, 3)
	return sent, filepath.Join(dir, "till.xsd")
}

func leafTexts(n *xmlquery.Node) (texts []string) {
	for _, leaf := range xmlquery.Find(n, ".//*[not(*)]") {
		texts = append(texts, leaf.InnerText())
	}
	return texts
}

func validate(t *testing.T, schema string, n *xmlquery.Node) (string, error) {
	xmllint := exec.CommandContext(t.Context(), testbed.Program(t, "xmllint"), "--nonet", "--noout", "--schema", schema, "-")
	xmllint.Stdin = strings.NewReader(n.OutputXML(true))
	out, err := xmllint.CombinedOutput()
	return string(out), err
}

// shorthand writes a content model: ( ) is a sequence, { } a choice, and a letter an element. ?, * and 2 before either give its bounds.
func shorthand(model string) string {
	marks := map[rune]string{'?': ` minOccurs="0"`, '*': ` minOccurs="0" maxOccurs="unbounded"`, '2': ` minOccurs="2" maxOccurs="2"`}
	tags := map[rune]string{
		'(': "<sequence@>", ')': "</sequence>", '{': "<choice@>", '}': "</choice>", ' ': "",
		'G': `<group ref="t:Pair"@/>`, 'P': `<element ref="t:payment"@/>`, '_': `<any namespace="##other" processContents="skip"@/>`,
		'<': `<complexContent><extension base="t:Base">`, '>': "</extension></complexContent>",
	}
	var out strings.Builder
	bounds := ""
	for _, r := range model {
		if marks[r] != "" {
			bounds = marks[r]
			continue
		}
		tag, known := tags[r]
		if !known {
			tag = `<element name="` + string(r) + `" type="string"@/>`
		}
		out.WriteString(strings.Replace(tag, "@", bounds, 1))
		bounds = ""
	}
	return out.String()
}

func TestWhatIsSentIsValidByItsSchema(t *testing.T) {
	var long []string
	for row := 1; row <= 300; row++ {
		long = append(long, fmt.Sprintf("b[%d] a[%d]", row, row))
	}
	for _, c := range []struct{ name, model, order string }{
		{"a repeated sequence", "*(b a)", "b[1] a[1] b[2] a[2]"},
		{"a long table", "(z *(b a) c)", "z " + strings.Join(long, " ") + " c"},
		{"rows with empty cells", "(*(c ?b ?a) d)", "c[1] c[2] b[2] a[2] c[3] a[3] d"},
		{"repeated elements", "(*b *a)", "b[1] b[2] a[1] a[2]"},
		{"a repeated element in a repeated sequence", "*(c *b a)", "c b[1] b[2] b[3] a"},
		{"a choice of sequences", "{(a b c) (d c b)}", "d c b"},
		{"a choice that only a missing element decides", "{(a b c) (b a)}", "b a"},
		{"a repeated choice", "*{(b a) c}", "c[1] b[2] a[2] c[3]"},
		{"one name in two places", "(b a b)", "b[1] a b[2]"},
		{"counted bounds", "*(2b a)", "b[1] b[2] a[1] b[3] b[4] a[2]"},
		{"a group that is used twice", "(G a *G)", "q[1] p[1] a q[2] p[2] q[3] p[3]"},
		{"an extension", "<*(b a)>", "y[1] x[1] y[2] x[2] b[1] a[1] b[2] a[2]"},
		{"a wildcard", "(b _ a)", "b z:extra a"},
		{"a substitution group", "(b *P a)", "b debit[1]/y debit[1]/x card[2]/y card[2]/x a"},
	} {
		t.Run(c.name, func(t *testing.T) {
			want := strings.Fields(c.order)
			sent, schema := sendPaths(t, shorthand(c.model), want)
			for _, n := range sent {
				assert.Equal(t, want, leafTexts(n), n.Data)
				out, err := validate(t, schema, n)
				assert.NoError(t, err, out)
			}
		})
	}
}

func TestAMessageThatCannotBeValidKeepsItsValuesInTheirRows(t *testing.T) {
	for _, c := range [][2]string{
		{"*(b a)", "b[1] b[2] a[2] a[3]"},
		{"(*(c ?b ?a) d)", "c[1] b[1] a[1] c[2] b[2] a[2]"},
		{"{b a}", "b a"},
	} {
		want := strings.Fields(c[1])
		sent, schema := sendPaths(t, shorthand(c[0]), want)
		assert.Equal(t, want, leafTexts(sent[2]))
		out, _ := validate(t, schema, sent[2])
		assert.Contains(t, out, "fails to validate")
	}
}
