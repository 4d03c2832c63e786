package messaging_test

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/steptest"
)

// everything runs steps, and returns the last one's result and the text of all that they leave.
func everything(s *steptest.Scenario, steps ...string) (last steptest.Result, all string) {
	for _, step := range steps {
		last = s.Try(step)
		all += fmt.Sprintln(last.Message, last.Log, last.Calls, string(steptest.Get(s, stepsdk.NewKey[json.RawMessage]("trade-messages"))))
		for _, a := range last.Attachments {
			all += string(a.Data)
		}
	}
	return last, all
}

func TestCredentialsFromTheEnvironmentAreSentAndNeverShown(t *testing.T) {
	t.Setenv("SHOP_BADGE", "opal{ref}7731")
	t.Setenv("SHOP_PIN", "garnet-2209")
	b := newBench(t, func(_ *bench, r got) (int, string) {
		return http.StatusOK, fmt.Sprintf(`{"number": "N-1", "echo": [%q, %s]}`, r.Header.Get("Badge"), r.body)
	}, restChannel, restChannel+"    headers: {Badge: \"mine ${SHOP_BADGE}\"}\n", restOrder, restOrder+"            fixed: {$.pin: \"${SHOP_PIN}\"}\n")
	last, all := everything(b.scenario("rest"), sendsOrder, receivesReceipt, `it has the number "N-2"`)

	r := <-b.requests
	assert.Equal(t, "mine opal{ref}7731", r.Header.Get("Badge"))
	assert.Contains(t, r.body, `"pin":"garnet-2209"`)
	fails(t, last, `expected "N-2", actual "N-1"`, `in "Receipt", which Buyer received`, `"echo": ["mine [hidden]", {"pin":"[hidden]"`)
	assert.NotRegexp(t, "opal|garnet", all)
}

func TestASecretOfTheSessionIsHiddenAndNothingElseIs(t *testing.T) {
	b := newBench(t, func(_ *bench, r got) (int, string) {
		return http.StatusOK, strings.Replace(receipt, "<e:Body>", "<e:Header>"+strings.TrimPrefix(r.body, xml.Header)+"</e:Header><e:Body>", 1)
	})
	s := b.scenario("soap11")
	steptest.Set(s, stepsdk.NewKey[string]("phrase", stepsdk.Secret()), "jade<&>topaz")
	last, all := everything(s, `the reference is "R-100"`, `the note is "jade<&>topaz"`, sendsOrder, receivesReceipt, `it has the number "N-2"`)

	assert.Contains(t, (<-b.requests).body, "jade&lt;&amp;&gt;topaz")
	fails(t, last, `in "Receipt", which Buyer received in the channel soap11`, ">R-100<", "note>[hidden]<")
	assert.NotRegexp(t, "jade|topaz", all)
}

func TestACarriedTokenIsASecret(t *testing.T) {
	b := newBench(t, accepting, "[number]", "[number, token]", "fields: {note: $.note}", "fields: {token: $.t}", "{number}/payment", "{token}/payment")
	s := b.scenario("rest")
	b.call("/notices/R-1", `{"t": "beryl-5150"}`)
	last, all := everything(s, `the reference is "R-1"`, supplierNotice, `Buyer sends "Payment" to Shop`)
	assert.Equal(t, steptest.Passed, last.Status, last)
	assert.Equal(t, "/orders/beryl-5150/payment", (<-b.requests).RequestURI)
	assert.NotContains(t, all, "beryl")
}

func TestALongMessageIsNotCutInsideASecret(t *testing.T) {
	const secret = "onyx-0123456789-0123456789-0123456789"
	s := received(t, `{"pad": "`+strings.Repeat("x", 16<<10-40)+`", "echo": "`+secret+`"}`)
	steptest.Set(s, stepsdk.NewKey[string]("phrase", stepsdk.Secret()), secret)
	r := s.Try(`it has the number "N-1"`)
	fails(t, r, "bytes in all)")
	assert.NotContains(t, r.Message, "onyx")
}
