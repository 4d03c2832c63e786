package messaging_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/stepmesh/stepmesh/stepsdk"
)

func utf16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func TestARequestHasTheOrderAndTheNamespacesOfTheImportedSchemas(t *testing.T) {
	b := newBench(t, replying(http.StatusOK, receipt))
	s := b.scenario("soap11")
	s.Step("the lines are:", stepsdk.Table{{"colour", "count", "item"}, {`"><x a="`, "2", "nut"}})
	s.Step(`the note is "</note>&amp;{ref}"`)
	s.Step(`the reference is "R-1"`)
	s.Step(sendsOrder)
	r := <-b.requests
	assert.Equal(t, `<?xml version="1.0" encoding="UTF-8"?>`+"\n"+`<soap:Envelope xmlns:soap="http://schemas.xmlsoap.org/soap/envelope/"><soap:Body>`+
		`<n2:Order xmlns:n2="urn:shop:orders"><n3:ref xmlns:n3="urn:shop:common">R-1</n3:ref><n2:note>&lt;/note&gt;&amp;amp;{ref}</n2:note>`+
		`<n2:line colour="&#34;&gt;&lt;x a=&#34;"><n3:item xmlns:n3="urn:shop:common">nut</n3:item><n3:count xmlns:n3="urn:shop:common">2</n3:count></n2:line>`+
		`</n2:Order></soap:Body></soap:Envelope>`, r.body)
	assert.Equal(t, `"urn:shop:Place"`, r.Header.Get("SOAPAction"))
	assert.Equal(t, "text/xml; charset=utf-8", r.Header.Get("Content-Type"))
}

func TestAReplyInTheWrongVersionOfSOAPFails(t *testing.T) {
	b := newBench(t, replying(http.StatusOK, receipt))
	fails(t, b.scenario("soap12").Try(sendsOrder), `It is not "Receipt": it has no element Envelope of the namespace "http://www.w3.org/2003/05/soap-envelope"`, receipt)
	assert.Equal(t, `application/soap+xml; action="urn:shop:Place"; charset=utf-8`, (<-b.requests).Header.Get("Content-Type"))
}

func TestACharacterThatXMLLacksIsRefused(t *testing.T) {
	b := newBench(t, accepting)
	s := b.scenario("soap11")
	s.Step("the note is \"a\x1bb\"")
	fails(t, s.Try(sendsOrder), "XML has no way to write the character U+001B")
	assert.Empty(t, b.requests)
}

func TestFaults(t *testing.T) {
	undeclared := envelope(`<e:Fault><faultcode>e:Server</faultcode><faultstring>disk full</faultstring></e:Fault>`)
	t.Run("one that is not declared is any", func(t *testing.T) {
		s := newBench(t, replying(http.StatusInternalServerError, undeclared), "fault: any}", "fault: any, fields: {reason: faultstring}}").scenario("soap11")
		s.Step(sendsOrder)
		s.Step(`Buyer receives "Trouble" from Shop`)
		s.Step(`it gives the reason "disk full"`)
	})
	t.Run("in the place of the output", func(t *testing.T) {
		s := newBench(t, replying(http.StatusOK, undeclared)).scenario("soap11")
		s.Step(sendsOrder)
		fails(t, s.Try(receivesReceipt), `expected "Receipt", but the reply is "Trouble"`, "disk full")
	})
	t.Run("one that no step receives", func(t *testing.T) {
		s, end := newBench(t, replying(http.StatusInternalServerError, undeclared)).ending("soap11")
		s.Step(sendsOrder)
		assert.Contains(t, end(), `Buyer got "Trouble", which the scenario does not expect`)
	})
}

func TestASOAPHeaderIsSetFromTheTop(t *testing.T) {
	b := newBench(t, replying(http.StatusOK, receipt),
		"  soap11:\n", "  soap11:\n    namespaces: {a: \"urn:audit\"}\n",
		"            operation: Place\n", "            operation: Place\n            fixed: {\"/soap:Envelope/soap:Header/a:clerk\": 007}\n")
	b.scenario("soap11").Step(sendsOrder)
	assert.Contains(t, (<-b.requests).body, `<soap:Header><n2:clerk xmlns:n2="urn:audit">007</n2:clerk></soap:Header><soap:Body>`)
}

func TestAnXPathFindsItsValueWhicheverPrefixesTheSenderUses(t *testing.T) {
	for _, path := range []string{`//number`, `concat(number, '')`, `*[local-name()='number']`, `o:number[. != '']`} {
		for _, reply := range []string{receipt, envelope(`<Receipt xmlns="urn:shop:orders"><number>N-1</number></Receipt>`)} {
			s := newBench(t, replying(http.StatusOK, reply), "  soap11:\n", "  soap11:\n    namespaces: {o: \"urn:shop:orders\"}\n",
				"        receives: &replies\n", "        receives:\n          Receipt: {answers: Order, fields: {number: \""+path+"\"}}\n      Other:\n        sends: {Order: {operation: Place}}\n        receives: &replies\n").scenario("soap11")
			s.Step(sendsOrder)
			s.Step(receivesReceipt)
			s.Step(`it has the number "N-1"`)
		}
	}
}

func TestACallIsReadInItsEncoding(t *testing.T) {
	b := newBench(t, accepting)
	s := b.scenario("soap11")
	s.Step(`the reference is "R-1"`)
	plain := order("<o:note>crème</o:note>")
	latin := order("<o:note>cr\xe8me</o:note>")
	for _, call := range [][2]string{
		{"\uFEFF" + plain, "text/xml"},
		{latin, "text/xml; charset=ISO-8859-1"},
		{`<?xml version="1.0" encoding="ISO-8859-1"?>` + latin, "text/xml"},
		{`<?xml version="1.0" encoding="ISO-8859-1"?>` + latin, "text/xml; charset=ISO-8859-1"},
		{utf16(`<?xml version="1.0" encoding="UTF-16"?>` + plain), "text/xml; charset=utf-16"},
	} {
		answer := b.callLater("/orders", call[0], call[1])
		s.Step(supplierOrder)
		s.Step(`it has the note "crème"`)
		s.Step(supplierReceipt)
		assert.Regexp(t, "^200 ", <-answer)
	}
}

func TestNoEntityIsExpanded(t *testing.T) {
	private := filepath.Join(t.TempDir(), "private")
	require.NoError(t, os.WriteFile(private, []byte("not for the shop"), 0o600))
	doctype := `<!DOCTYPE x [<!ENTITY leak SYSTEM "file://` + filepath.ToSlash(private) + `">]>`
	b := newBench(t, replying(http.StatusOK, doctype+strings.Replace(receipt, "N-1", "&leak;", 1)))

	assert.Regexp(t, "^400 .*invalid character entity &leak;", b.call("/orders", doctype+order("<o:note>&leak;</o:note>")))
	r := b.scenario("soap11").Try(sendsOrder)
	fails(t, r, "invalid character entity &leak;")
	assert.NotContains(t, r.Message, "not for the shop")
	assert.Contains(t, refusal(t, edited(t, "<definitions ", doctype+"<definitions ", "<import ", "<documentation>&leak;</documentation><import ")), "invalid character entity &leak;")
}

func TestARowAfterAnEmptyOneIsSeen(t *testing.T) {
	b := newBench(t, accepting)
	s := b.scenario("soap11")
	s.Step(`the reference is "R-1"`)
	b.callLater("/orders", order(`<o:line><c:item>nut</c:item></o:line><o:line/><o:line><c:item>bolt</c:item></o:line>`))
	s.Step(supplierOrder)
	fails(t, s.Try("it has the lines:", stepsdk.Table{{"item"}, {"nut"}}), `item, row 3: expected nothing, actual "bolt"`)
}
