package messaging_test

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/steptest"
)

const numberElement = `<xs:element name="number" type="xs:string"/>`

func TestWhiteSpaceCountsOnlyWhereTheTypeKeepsIt(t *testing.T) {
	simple := func(definition string) string {
		return `><xs:simpleType>` + definition + `</xs:simpleType></xs:element>`
	}
	for _, c := range [][3]string{
		{`type="xs:boolean"/>`, "\n  true\n", "true"},
		{`type="xs:date"/>`, " 2026-01-02\t", "2026-01-02"},
		{`type="xs:base64Binary"/>`, "aG\n k=", "aGk="},
		{`type="xs:token"/>`, " a \n b\u00a0 ", "a b\u00a0"},
		{`type="xs:normalizedString"/>`, " a\tb ", " a b "},
		{`type="xs:string"/>`, " a  b ", " a  b "},
		{simple(`<xs:restriction base="xs:int"/>`), " 7 ", "7"},
		{simple(`<xs:restriction base="xs:string"><xs:whiteSpace value="collapse"/></xs:restriction>`), " a ", "a"},
		{simple(`<xs:list itemType="xs:string"/>`), " a  b ", "a b"},
		{simple(`<xs:union memberTypes="xs:int xs:date"/>`), " 7 ", "7"},
		{simple(`<xs:union memberTypes="xs:int xs:string"/>`), " a ", " a "},
		{`><xs:complexType><xs:simpleContent><xs:extension base="xs:decimal"/></xs:simpleContent></xs:complexType></xs:element>`, " 1.5 ", "1.5"},
	} {
		for _, path := range []string{"number", "//number"} {
			s := newBench(t, replying(http.StatusOK, strings.Replace(receipt, "N-1", c[1], 1)),
				numberElement, `<xs:element name="number" `+c[0], "fields: {number: number}}", "fields: {number: "+path+"}}",
				"        sends: *replies", "        sends: {Receipt: {answers: Order}}").scenario("soap11")
			s.Step(sendsOrder)
			s.Step(receivesReceipt)
			s.Step(`it has the number "` + c[2] + `"`)
		}
	}
}

const (
	mtomType   = `multipart/related; type="application/xop+xml"; boundary=cut; start="<root@shop>"`
	xopInclude = `<x:Include xmlns:x="http://www.w3.org/2004/08/xop/include" href="cid:scan%40shop"/>`
)

func mtom(envelope string) string {
	return "--cut\r\nContent-ID: <scan@shop>\r\n\r\n\x00\xff\x01\r\n" +
		"--cut\r\nContent-ID: <root@shop>\r\nContent-Type: application/xop+xml; charset=ISO-8859-1\r\n\r\n" + envelope + "\r\n--cut--\r\n"
}

// onTheWire starts a scenario against a shop that answers one request, and gives that request's bytes.
func onTheWire(t *testing.T, mediaType, reply string, oldAndNew ...string) (*steptest.Scenario, <-chan string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	raw := make(chan string, 1)
	go func() {
		connection, err := listener.Accept()
		if err != nil {
			return
		}
		defer connection.Close()
		var seen bytes.Buffer
		if request, err := http.ReadRequest(bufio.NewReader(io.TeeReader(connection, &seen))); err == nil {
			_, _ = io.Copy(io.Discard, request.Body)
		}
		raw <- seen.String()
		_, _ = io.WriteString(connection, "HTTP/1.1 200 OK\r\nContent-Type: "+mediaType+"\r\n\r\n"+reply)
	}()
	b := &bench{t: t, Service: listening(t, edited(t, append(oldAndNew, "url: http://shop.example", "url: http://"+listener.Addr().String())...))}
	return b.scenario("soap11"), raw
}

func TestHeadersGoOutAsTheyAreSpelt(t *testing.T) {
	s, raw := onTheWire(t, "text/xml", receipt,
		"  soap11:\n", "  soap11:\n    headers: {X-API-key: k, user-agent: till}\n",
		"            operation: Place\n", "            operation: Place\n            fixed: {\"header:clientID\": c}\n")
	s.Step(sendsOrder)
	request := <-raw
	for _, line := range []string{`SOAPAction: "urn:shop:Place"`, "X-API-key: k", "clientID: c", "User-Agent: till"} {
		assert.Contains(t, request, "\r\n"+line+"\r\n")
		name, _, _ := strings.Cut(strings.ToLower(line), " ")
		assert.Equal(t, 1, strings.Count(strings.ToLower(request), name), name)
	}
}

func TestAnIncludeWithNoWrappingFails(t *testing.T) {
	s := newBench(t, replying(http.StatusOK, strings.Replace(receipt, "N-1", xopInclude, 1))).scenario("soap11")
	fails(t, s.Try(sendsOrder), "none of its MIME parts")
}

func TestMTOM(t *testing.T) {
	t.Run("a reply", func(t *testing.T) {
		s, _ := onTheWire(t, mtomType, mtom(strings.Replace(receipt, "N-1", "\n"+xopInclude+"\n", 1)))
		s.Step(sendsOrder)
		s.Step(receivesReceipt)
		s.Step(`it has the number "AP8B"`)
	})
	t.Run("a call", func(t *testing.T) {
		b := newBench(t, accepting)
		s := b.scenario("soap11")
		s.Step(`the reference is "R-1"`)
		answer := b.callLater("/orders", mtom(order("<o:note>cr\xe8me</o:note>")), mtomType)
		s.Step(supplierOrder)
		s.Step(`it has the note "crème"`)
		s.Step(supplierReceipt)
		assert.Regexp(t, "^200 ", <-answer)
	})
	t.Run("a broken one", func(t *testing.T) {
		b := newBench(t, accepting)
		whole := mtom(order("<o:note>" + xopInclude + "</o:note>"))
		assert.Regexp(t, "^400 .*none of its MIME parts", b.call("/orders", strings.Replace(whole, "<scan@", "<other@", 1), mtomType))
		assert.Regexp(t, "^400 .*no MIME part", b.call("/orders", strings.Replace(whole, "<root@", "<other@", 1), mtomType))
		assert.Regexp(t, "^400 .*cannot be read", b.call("/orders", strings.TrimSuffix(whole, "\r\n--cut--\r\n"), mtomType))
	})
}

func TestAnOutputWithNoPart(t *testing.T) {
	noPart := func(reply string) *bench {
		return newBench(t, replying(http.StatusOK, reply), `<wsdl:part name="body" element="o:Receipt"/>`, "", ", fields: {number: number}}", "}")
	}
	s := noPart(envelope("")).scenario("soap11")
	s.Step(sendsOrder)
	s.Step(receivesReceipt)

	s = noPart(envelope("<e:Fault><faultstring>no</faultstring></e:Fault>")).scenario("soap11")
	s.Step(sendsOrder)
	fails(t, s.Try(receivesReceipt), `the reply is "Trouble"`)

	fails(t, noPart(receipt).scenario("soap11").Try(sendsOrder), "its body has the element Receipt, and should be empty")

	b := noPart("")
	s = b.scenario("soap11")
	s.Step(`the reference is "R-1"`)
	answer := b.callLater("/orders", order(""))
	s.Step(supplierOrder)
	s.Step(supplierReceipt)
	assert.Contains(t, <-answer, "<soap:Body></soap:Body>")
}

func TestPathsStartAtTheBodyIfItHasSeveralParts(t *testing.T) {
	part := `<wsdl:part name="body" element="o:Receipt"/>`
	s := newBench(t, replying(http.StatusOK, envelope(`<o:Refusal/><o:Receipt><o:number>N-1</o:number></o:Receipt>`)),
		part, `<wsdl:part name="first" element="o:Refusal"/>`+part, "{number: number}", "{number: Receipt/number}").scenario("soap11")
	s.Step(sendsOrder)
	s.Step(receivesReceipt)
	s.Step(`it has the number "N-1"`)
}

func TestAReplyMayBeAMemberOfItsElementsSubstitutionGroup(t *testing.T) {
	s := newBench(t, replying(http.StatusOK, strings.ReplaceAll(receipt, "Receipt", "Slip")),
		`<xs:element name="Refusal">`, `<xs:element name="Slip" substitutionGroup="o:Receipt"/><xs:element name="Refusal">`).scenario("soap11")
	s.Step(sendsOrder)
	s.Step(receivesReceipt)
	s.Step(`it has the number "N-1"`)
}

func TestANameWithNoPrefixIsTheWSDLsOwn(t *testing.T) {
	b := newBench(t, replying(http.StatusOK, receipt), `binding="tns:Shop11"`, `binding="Shop11"`)
	b.scenario("soap11").Step(sendsOrder)
	assert.Equal(t, "text/xml; charset=utf-8", (<-b.requests).Header.Get("Content-Type"))
}

func TestAnOptionalElementOfARepeatedSequenceIsReadInItsOwnRow(t *testing.T) {
	rows := `<xs:sequence maxOccurs="unbounded"><xs:element name="colour" minOccurs="0"/><xs:element name="item"/><xs:element name="count" minOccurs="0"/></xs:sequence>`
	reply := envelope(`<Receipt xmlns="urn:shop:orders"><number/><item>a</item><item>b</item><count>2</count><colour>red</colour><item>c</item></Receipt>`)
	s := newBench(t, replying(http.StatusOK, reply), numberElement, numberElement+rows,
		"{number: number}", `{number: number, item: "item[{row}]", count: "count[{row}]", colour: "colour[{row}]"}`).scenario("soap11")
	s.Step(sendsOrder)
	s.Step(receivesReceipt)
	s.Step("it has the lines:", stepsdk.Table{{"item", "count", "colour"}, {"a", "", ""}, {"b", "2", ""}, {"c", "", "red"}})
	fails(t, s.Try("it has the lines:", stepsdk.Table{{"item", "count"}, {"a", "2"}, {"b", ""}, {"c", ""}}), "count, row 1")
}

func TestAFaultThatIsNotDefinedMattersOnlyIfTheMappingNamesIt(t *testing.T) {
	s := newBench(t, replying(http.StatusOK, receipt), "<wsdl:fault ", `<wsdl:fault name="Odd" message="tns:Gone"/><wsdl:fault `).scenario("soap11")
	s.Step(sendsOrder)
	s.Step(receivesReceipt)
}
