package mask_test

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry/mask"
)

func TestEncodedFormsAreHidden(t *testing.T) {
	const secret = `p@ss "wörd"/<+>?~~~`
	m := &mask.Masker{}
	m.Add(secret)
	inJSON, _ := json.Marshal(secret)
	assert.Equal(t, `[hidden] [hidden] [hidden] "[hidden]"`, m.Text(secret+" "+url.QueryEscape(secret)+" "+url.PathEscape(secret)+" "+string(inJSON)))
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		for offset := range 6 {
			masked := m.Text(encoding.EncodeToString([]byte(strings.Repeat("u", offset) + secret + "!")))
			assert.Regexp(t, `^.{0,8}\[hidden\].{0,5}$`, masked)
		}
	}
}

func TestSecretsThatOverlapAreBothHidden(t *testing.T) {
	m := &mask.Masker{}
	m.Add("abcdef", "defghi")
	assert.Equal(t, "x [hidden] y", m.Text("x abcdefghi y"))
}

func TestAShortSecretIsHiddenButNotAShortPartOfOne(t *testing.T) {
	m := &mask.Masker{}
	m.AddJSON(`737`)
	m.AddJSON(`{"version": 1, "cards": [4111111111111111]}`)
	assert.Equal(t, "1 card [hidden] with code [hidden]", m.Text("1 card 4111111111111111 with code 737"))
}

func TestCredentialsAreLearnedFromWhereTheyStand(t *testing.T) {
	header := func(name, value string) *stepv1.Header { return &stepv1.Header{Name: name, Value: value} }
	call := &stepv1.Call{
		Url: "https://noor:in-userinfo@bank.example/pay?access_token=in%20query&page=2",
		Request: &stepv1.Payload{Body: []byte(`{"user": "noor", "password": "in-json"}`), Headers: []*stepv1.Header{
			header("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte("noor:in-basic"))),
			header("X-Api-Key", "in-header"), header("Idempotency-Key", "plain-id"), header("X-Author", "Noor"),
		}},
		Response: &stepv1.Payload{Body: []byte(`<ws:Password Type="x">in-xml</ws:Password>`), Headers: []*stepv1.Header{
			header("Set-Cookie", "sid=in-cookie; Path=/"),
		}},
	}
	result := &stepv1.Result{
		Message:  "in-userinfo, in query, in-json, in-basic, in-header, in-xml, in-cookie, plain-id, Noor",
		Changes:  map[string]*stepv1.Value{"login": {Json: `{"sid":"in-cookie"}`}, "name": {Json: `"Noor"`}},
		Evidence: &stepv1.Evidence{Calls: []*stepv1.Call{call}},
	}
	m := &mask.Masker{}
	m.Learn(result)
	m.Hide(result)

	assert.Equal(t, strings.Repeat("[hidden], ", 7)+"plain-id, Noor", result.Message)
	assert.Equal(t, "https://noor:[hidden]@bank.example/pay?access_token=[hidden]&page=2", call.Url)
	assert.NotRegexp(t, `\bin-`, call.String())
	assert.True(t, result.Changes["login"].Secret)
	assert.False(t, result.Changes["name"].Secret)
}

func TestCredentialsAreLearnedFromLogLines(t *testing.T) {
	for line, want := range map[string]string{
		"login failed user=bob password=hunter2 tries=3": "login failed user=bob password=[hidden] tries=3",
		`[bank] db.password="two words" key=colour`:      `[bank] db.password="[hidden]" key=colour`,
		"Login(user='bob', api_key='abcd1234')":          "Login(user='bob', api_key='[hidden]')",
		"Login{user=bob, token=abcd1234}, abcd1234":      "Login{user=bob, token=[hidden]}, [hidden]",
		"checked signature=valid, and it is invalid":     "checked [hidden], and it is invalid",
		"Login[password=hunter2], hunter2":               "Login[password=[hidden]], [hidden]",
		"it has token=[hidden] and [hidden]":             "it has token=[hidden] and [hidden]",
		"token=null, so paid is null":                    "token=null, so paid is null",
	} {
		result, m := &stepv1.Result{Message: line}, &mask.Masker{}
		m.Learn(result)
		m.Hide(result)
		assert.Equal(t, want, result.Message)
	}
}

func TestHeadersThatOnlyTellOfCredentialsHideNothing(t *testing.T) {
	reply := &stepv1.Payload{Body: []byte(`{"credentials": "true"}`)}
	for name, value := range map[string]string{
		"Access-Control-Allow-Credentials": "true", "X-Token-Expires-In": "3600", "X-Token-Type": "Bearer", "X-RateLimit-Remaining-Tokens": "1499", "X-Auth-Required": "true",
	} {
		reply.Headers = append(reply.Headers, &stepv1.Header{Name: name, Value: value})
	}
	m := &mask.Masker{}
	m.Learn(&stepv1.Result{Evidence: &stepv1.Evidence{Calls: []*stepv1.Call{{Response: reply}}}})
	assert.Empty(t, m.Secrets())
	assert.Equal(t, mask.Hidden, m.Field("X-RateLimit-Bypass-Token", "s3cr3t"))
}
