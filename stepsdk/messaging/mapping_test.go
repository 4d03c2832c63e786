package messaging_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/stepsdk/internal/glue"
	"github.com/stepmesh/stepmesh/stepsdk/messaging"
)

// refusal returns why a mapping does not start.
func refusal(t *testing.T, path string) string {
	t.Helper()
	service, err := messaging.Load(path)
	if err == nil {
		_, err = service.Listen(t.Context())
	}
	require.Error(t, err)
	return strings.ReplaceAll(err.Error(), filepath.Dir(path)+string(filepath.Separator), "")
}

func TestAFaultyMappingIsRefusedAtStartUp(t *testing.T) {
	t.Parallel()
	const place = "            operation: Place\n"
	for _, c := range [][3]string{
		{place, "            operation: Plaice\n", `mapping.yaml:34: Order: wsdl/shop.wsdl: the WSDL has no operation "Plaice" there; it has ["Place"]`},
		{place, place + "            service: Shops\n", `no service "Shops" there; it has ["Shop"]`},
		{place, place + "            port-type: Order\n", `no port type with a SOAP port "Order" there; it has ["Orders"]`},
		{place, place + "            at: /here\n", "at is the path, such as /notary, at which a participant receives a call"},
		{place, place + "            rest: GET /\n", "give it one of operation, rest, step and answers"},
		{place, place + "            feilds: {}\n", `mapping.yaml: [36:13] unknown field "feilds"`},
		{"port: Port12", "port: Port13", `no SOAP port "Port13" there; it has ["Port11" "Port12"]`},
		{"note: note\n", "note: notes\n", `the path notes: the schema gives Order no notes; it has ["ref" "note" "line"]`},
		{"/@colour", "/colour", `the schema gives line no colour; it has ["item" "count" "@colour"]`},
		{"note: note\n", "note: line\n", "it ends at an element that holds other elements"},
		{"note: note\n", "note: ref\n", "setting ref: it does not fit with the paths of the other fields"},
		{"note: note\n", "note: //note\n", "a path that sets a value has only names and positions"},
		{"note: note\n", "note: x:note\n", `the channel's namespaces have no prefix "x"`},
		{"note: $.note\n", "note: $.lines\n", "it does not fit with the paths of the other fields"},
		{"note: $.note\n", "note: note\n", "the path note: jsonpath"},
		{"note: $.note\n", "note: header:My Note\n", `"My Note" cannot be the name of a header`},
		{"fault: Refused", "fault: Denied", `the operation Place has no fault "Denied"; it has ["Refused"]`},
		{"status: 422", "fault: Refused", "only SOAP has faults"},
		{"status: 422, ", "", `it looks like "Receipt" in the channel rest; give one of them a status or a fault`},
		{"POST /supplier", "\"POST /notices/{note}\"", `it looks like "Notice" in the channel rest; give one of them another path`},
		{"POST /orders", "/orders", "write rest as a method and a path"},
		{"POST /orders", "POST /${PREFIX}/orders", "variables of the environment go in url, headers and fixed"},
		{restOrder, restOrder + "            service: Shop\n", "only an operation has wsdl, service"},
		{"answers: Order, status", "answers: Odrer, status", `Buyer has no request "Odrer"`},
		{"        sends: *replies\n", "", "the operation Place has an output, so Supplier needs a message that answers it"},
		{"    url: http://shop.example/soap11\n", "", "the address in a WSDL is never called"},
		{"url: http://shop.example/soap11", "url: shop.example/soap11", "a whole address that starts with http://"},
		{"url: http://shop.example/soap11", "url: ${SHOP_UNSET}", "the environment variable ${SHOP_UNSET} is not set"},
		{"url: http://shop.example\n", "url: http://shop.example?a=b\n", "its url cannot have a query"},
		{"correlation: ref\n", "", "name a field as correlation at the top"},
		{"/notices/{ref}", "/notices", `a call from the system needs the correlation field "ref"`},
		{"system: Shop\n", "", "name the collapsed pool with system"},
		{"team: trade", "team: Trade Desk", "mapping.yaml:2: team:"},
		{"team: trade", "team: trade\ntimeout: soon", "mapping.yaml:3: timeout:"},
		{"team: trade", "team: trade\nlisten: :8080", "say with inbox at which URL the system reaches it"},
		{"the note is {string}", "the note is {money}", "mapping.yaml:10: the note is {money}: "},
		{"it has the note {string}", "the note is {string}", "mapping.yaml:16: the note is {string}: it is under data too"},
		{"[number]", "[numbr]", `mapping.yaml:5: carry: no message has the field "numbr"`},
		{"{count: number}", "{cuont: number}", `no message has the field "cuont"`},
		{"{count: number}", "{count: int}", "a type is number or boolean"},
		{"the note is {string}: note", "the note is {string}: nota", `mapping.yaml:10: the note is {string}: no message has the field "nota"`},
		{"the note is {string}: note", "the note is {string}: [note, ref]", "it has 1 parameters, and 2 fields for them"},
		{restChannel, restChannel + "    headers: {Reply-To: \"{inbx}\"}\n", "{inbx} is not carried, and no sentence sets it"},
		{restChannel, restChannel + "    headers:\n      Reply-To: {inbox}\n", "put quotes around a value that starts with {"},
		{restChannel, restChannel + "    values: {note: {a: X, b: X}}\n", `two words are spelt "X"`},
		{"  rest: rest", "  rest: reset", `there is no channel "reset"`},
		{"{Buyer: rest", "{Byer: rest", `the channel rest has no participant "Byer"`},
		{`style="document"`, `style="rpc"`, "only document/literal is supported"},
		{`use="literal"`, `use="encoded"`, "is encoded; only document/literal is supported"},
		{`element="o:Order"`, `type="xs:string"`, "only parts that name an element are supported"},
		{`element="o:Order"`, `element="o:Odrer"`, "the element o:Odrer, which no schema of the WSDL declares"},
		{`message="tns:Refusal"`, `message="tns:Gone"`, "the fault of the operation Place is the message tns:Gone, which the WSDL does not define"},
		{`location="ports.wsdl"`, `location="https://shop.example/ports.wsdl"`, "nothing is fetched, so save that file beside it"},
		{`"common.xsd"`, `"gone.xsd"`, "orders.xsd imports gone.xsd: open "},
		{"wsdl/shop.wsdl", "wsdl/ports.wsdl", "the WSDL has no service"},
		{"http://schemas.xmlsoap.org/wsdl/\"", "http://www.w3.org/ns/wsdl\"", "is neither WSDL 1.1 nor an XML schema"},
	} {
		assert.Contains(t, refusal(t, edited(t, c[0], c[1])), c[2])
	}
}

func TestAWSDLThatCannotBeReadIsReportedOnce(t *testing.T) {
	assert.Regexp(t, `^mapping.yaml:34: Order: open wsdl.gone.wsdl: [^\n]+$`, refusal(t, edited(t, "wsdl/shop.wsdl", "wsdl/gone.wsdl")))
}

func TestFilesAreReadAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	for name, save := range map[string]func(string) string{
		"with a mark":        func(text string) string { return "\uFEFF" + text },
		"with CRLF":          func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"as UTF-16":          func(text string) string { return utf16(strings.Replace(text, "UTF-8", "UTF-16", 1)) },
		"as UTF-16 too":      utf16,
		"with Windows paths": func(text string) string { return strings.ReplaceAll(text, "types/orders", `types\%6Frders`) },
	} {
		path := edited(t)
		for _, file := range []string{"mapping.yaml", "wsdl/shop.wsdl", "wsdl/ports.wsdl"} {
			rewrite(t, filepath.Join(filepath.Dir(path), file), save)
		}
		_, err := messaging.Load(path)
		assert.NoError(t, err, name)
	}
	path := edited(t, "A buyer", "A caf\xe9")
	assert.Contains(t, refusal(t, path), "mapping.yaml is not UTF-8")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	assert.Contains(t, refusal(t, path), "must hold one YAML document")
}

func TestSchemasMayImportEachOther(t *testing.T) {
	path := edited(t)
	rewrite(t, filepath.Join(filepath.Dir(path), "wsdl/types/common.xsd"), func(text string) string {
		return strings.Replace(text, "<xs:complexType", `<xs:import namespace="urn:shop:orders" schemaLocation="../types/orders.xsd"/><xs:complexType`, 1)
	})
	_, err := messaging.Load(path)
	assert.NoError(t, err)
}

func TestAnchorsAndMergesWorkForEveryKindOfValue(t *testing.T) {
	b := newBench(t, replying(http.StatusOK, ""), restChannel, restChannel+"    headers: {A: &word hello, B: *word, C: !!str 1.10, D: }\n",
		"            rest: PUT /orders/{number}/payment\n", "            rest: PUT /pay\n            fixed: {$.a: *word, $.b: &n 2, $.c: *n}\n            fields: {<<: *rest-order, reason: $.why}\n")
	s := b.scenario("rest")
	s.Step(`the reference is "R-1"`)
	s.Step(`Buyer sends "Payment" to Shop`)
	r := <-b.requests
	assert.Equal(t, "hello hello 1.10 ", r.Header.Get("A")+" "+r.Header.Get("B")+" "+r.Header.Get("C")+" "+r.Header.Get("D"))
	assert.JSONEq(t, `{"a": "hello", "b": 2, "c": 2, "ref": "R-1"}`, r.body)
}

func TestTheManifestNamesTheMessagingTeam(t *testing.T) {
	t.Parallel()
	service, err := messaging.Load(edited(t))
	require.NoError(t, err)
	steps, err := (*glue.Team)(service.Team).Build()
	require.NoError(t, err)
	assert.Equal(t, "messaging", steps.Manifest.GetRunner())
}
