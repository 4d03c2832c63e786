package mask_test

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/mask"
	"github.com/stepmesh/stepmesh/internal/testbed"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

func header(name, value string) *stepv1.Header { return &stepv1.Header{Name: name, Value: value} }

func receiving(responses ...*stepv1.Payload) *stepv1.Result {
	r := &stepv1.Result{Evidence: &stepv1.Evidence{}}
	for _, response := range responses {
		r.Evidence.Calls = append(r.Evidence.Calls, &stepv1.Call{Response: response})
	}
	return r
}

func hiddenBody(m *mask.Masker, response *stepv1.Payload) []byte {
	m.Result(receiving(response))
	return response.Body
}

func gunzip(t *testing.T, data []byte) string {
	reader, err := gzip.NewReader(bytes.NewReader(data))
	require.NoError(t, err)
	plain, err := io.ReadAll(reader)
	require.NoError(t, err)
	return string(plain)
}

func TestCredentialsAreLearnedFromAllOfAResult(t *testing.T) {
	call := &stepv1.Call{
		Url: "https://noor:in-userinfo@bank.example/pay?access_token=in%20query&page=2",
		Request: &stepv1.Payload{Body: []byte(`{"user": "noor", "password": "in-json"}`), Headers: []*stepv1.Header{
			header("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte("noor:in-basic"))),
			header("X-Api-Key", "in-header"), header("Idempotency-Key", "plain-id"), header("X-Author", "Noor"),
		}},
		Response: &stepv1.Payload{Body: testbed.Gzip(`<Password>in-gzip</Password>`), Headers: []*stepv1.Header{header("Set-Cookie", "sid=in-cookie; Path=/orders/all")}},
	}
	attachments := []*stepv1.Attachment{{Body: &stepv1.Attachment_Data{Data: []byte("pwd: in-data")}}}
	for _, line := range []string{`Content-Disposition: form-data; name="token"`, "", "in-lines", "--end--"} {
		attachments = append(attachments, &stepv1.Attachment{MediaType: registry.LogMediaType, Body: &stepv1.Attachment_Text{Text: line}})
	}
	result := &stepv1.Result{
		Message: "in-userinfo, in query, in-json, in-basic, in-header, in-gzip, in-cookie, in-data, in-lines, in-key, in-field, plain-id, Noor, /orders/all",
		Changes: map[string]*stepv1.Value{
			"api-token": {Json: `"in-key"`}, "login": {Json: `{"name":"Noor","pwd":"in-field","sid":"in-cookie"}`}, "name": {Json: `"Noor"`},
		},
		Evidence: &stepv1.Evidence{Calls: []*stepv1.Call{call}, Attachments: attachments},
	}
	whole := new(mask.Masker).Result(result)

	assert.Equal(t, strings.Repeat("[hidden], ", 11)+"plain-id, Noor, /orders/all", result.Message)
	assert.Equal(t, "https://noor:[hidden]@bank.example/pay?access_token=[hidden]&page=2", call.Url)
	assert.Equal(t, `<Password>[hidden]</Password>`, gunzip(t, call.Response.Body))
	assert.NotRegexp(t, `\bin-`, result.String())
	assert.JSONEq(t, `{"name":"Noor","pwd":"[hidden]","sid":"[hidden]"}`, result.Changes["login"].Json)
	assert.Equal(t, map[string]string{"api-token": `"in-key"`, "login": `{"name":"Noor","pwd":"in-field","sid":"in-cookie"}`}, whole)
}

func TestACredentialThatAHostHasCutIsHiddenWhole(t *testing.T) {
	token := fmt.Sprintf("%x", sha256.Sum256(nil))
	result := receiving(&stepv1.Payload{Headers: []*stepv1.Header{header("Authorization", "Bearer "+token[:30]+"… (cut)")}})
	result.Message = "refused " + token + " again"
	new(mask.Masker).Result(result)
	assert.Equal(t, "refused [hidden] again", result.Message)
}

func TestABodyThatIsCutShowsNoStartOfASecret(t *testing.T) {
	const secret = "onyx/0123456789/abcdefghij"
	assert.Equal(t, `{"a":"[hidden]`, string(hiddenBody(knowing(secret), &stepv1.Payload{Body: []byte(`{"a":"onyx\/0123456789\`), Size: 100})))
	assert.Equal(t, `{"token":"[hidden]`, string(hiddenBody(knowing(), &stepv1.Payload{Body: []byte(`{"token":"onyx`), Size: 100})))
	whole := testbed.Gzip("it is " + secret)
	assert.Equal(t, "it is [hidden]", gunzip(t, hiddenBody(knowing(secret), &stepv1.Payload{Body: whole[:len(whole)-18], Size: uint64(len(whole))})))
}

func TestCompressedDataIsSearchedOrElseHidden(t *testing.T) {
	m := knowing("beryl-5150")
	harmless := testbed.Gzip("nothing")
	assert.Equal(t, harmless, hiddenBody(m, &stepv1.Payload{Body: harmless}))

	var deflated bytes.Buffer
	writer := zlib.NewWriter(&deflated)
	_, _ = writer.Write([]byte("a beryl-5150"))
	require.NoError(t, writer.Close())
	reader, err := zlib.NewReader(bytes.NewReader(hiddenBody(m, &stepv1.Payload{Body: deflated.Bytes()})))
	require.NoError(t, err)
	plain, _ := io.ReadAll(reader)
	assert.Equal(t, "a [hidden]", string(plain))

	bomb := bytes.Repeat(testbed.Gzip(strings.Repeat("x", 1<<20)), 65)
	assert.Equal(t, mask.Hidden, string(hiddenBody(m, &stepv1.Payload{Body: bomb})))
	assert.Equal(t, "a [hidden] b", m.Text("a "+base64.StdEncoding.EncodeToString(bomb)+" b"))
	brotli := &stepv1.Payload{Body: []byte("\x8b\x04\x80\xff"), Headers: []*stepv1.Header{header("Content-Encoding", "br")}}
	assert.Equal(t, mask.Hidden, string(hiddenBody(m, brotli)))
}

func TestBinaryDataIsChangedOnlyWhereItHoldsASecret(t *testing.T) {
	picture := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(picture)
	form := func(password, other string) []byte {
		return fmt.Appendf(bytes.Clone(picture), "\x00%s\x00\r\n--b\r\nContent-Disposition: form-data; name=\"pwd\"\r\n\r\n%s\r\n--b--", other, password)
	}
	hidden := hiddenBody(knowing("7", "ab", "beryl-5150"), &stepv1.Payload{Body: form("hunter2", "beryl-5150")})
	assert.True(t, bytes.Equal(form(mask.Hidden, mask.Hidden), hidden))
}

func TestParametersAreHiddenByNameButStayOpen(t *testing.T) {
	parameters := map[string]*stepv1.Parameter{
		"pin": {Value: "4711", Secret: true}, "db-password": {Value: "postgres"}, "db": {Value: "postgres://bob:hunter2@db"}, "tenant": {Value: "acme"},
	}
	secret, named := mask.HideParameters(parameters)
	assert.Equal(t, map[string]string{"pin": "4711"}, secret)
	assert.Equal(t, map[string]string{"db-password": "postgres", "db": "postgres://bob:hunter2@db"}, named)
	assert.Equal(t, "postgres://bob:[hidden]@db", parameters["db"].Value)
	assert.False(t, parameters["db-password"].Secret)
}

// readingTokens returns the result of a step that has read so many fields named "token", a hundred to a call.
func readingTokens(n int) *stepv1.Result {
	pages := make([]*stepv1.Payload, n/100)
	for i := range n {
		if pages[i/100] == nil {
			pages[i/100] = &stepv1.Payload{}
		}
		pages[i/100].Body = fmt.Appendf(pages[i/100].Body, `{"id":%d,"token":"%x"},`, i, sha256.Sum224(fmt.Append(nil, i)))
	}
	return receiving(pages...)
}

func TestEveryOneOfManyCredentialsIsLearned(t *testing.T) {
	m := &mask.Masker{}
	m.Result(readingTokens(1500))
	for i := range 1500 {
		require.Equal(t, mask.Hidden, m.Text(fmt.Sprintf("%x", sha256.Sum224(fmt.Append(nil, i)))))
	}
}

func BenchmarkTokens(b *testing.B) {
	for _, n := range []int{500, 1500, 5000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				new(mask.Masker).Result(readingTokens(n))
			}
		})
	}
}

func BenchmarkNoSecrets(b *testing.B) {
	body := []byte(strings.Repeat(`{"id":"order-123","url":"https://shop.example/a?b=c%20d","note":"two\nlines","amount":80},`, 100))
	b.Run("a span", func(b *testing.B) {
		for b.Loop() {
			new(mask.Masker).Result(&stepv1.Result{Evidence: &stepv1.Evidence{Spans: []*stepv1.Span{{Name: "the account is credited with {int} euros"}}}})
		}
	})
	b.Run("a body", func(b *testing.B) {
		for b.Loop() {
			new(mask.Masker).Result(receiving(&stepv1.Payload{Body: body}))
		}
	})
}

// BenchmarkEscapesOfAllKinds has the most views that a text is likely to have.
func BenchmarkEscapesOfAllKinds(b *testing.B) {
	var body []byte
	for random := rand.New(rand.NewPCG(1, 1)); len(body) < registry.MaxBodyBytes; {
		body = append(body, testbed.Plant(random, 5).Text+" "...)
	}
	for b.Loop() {
		knowing("beryl-5150").Result(receiving(&stepv1.Payload{Body: body}))
	}
}

func TestAKeyWithANameIsHiddenAsTheKeyAloneIs(t *testing.T) {
	shown := func(key, value string) string {
		r := &stepv1.Result{Message: "it was s3cr3t-value", Changes: map[string]*stepv1.Value{key: {Json: value}}}
		(&mask.Masker{}).Result(r)
		return r.GetMessage() + " " + r.GetChanges()[key].GetJson()
	}
	for _, name := range []string{"Noor", "J. Doe", "noor@example.com", "Zoë", "user", "", strings.Repeat("n", 150)} {
		for _, key := range []string{"token", "password", "bank.apiKey", "account", "token_type"} {
			for _, value := range []string{`"s3cr3t-value"`, `"welcome"`, `{"value":"s3cr3t-value","type":"bearer"}`} {
				assert.Equal(t, shown(key, value), shown(key+"."+name, value), key+"."+name)
			}
		}
	}
	assert.Equal(t, `it was [hidden] "[hidden]"`, shown("token.Noor", `"s3cr3t-value"`))
}
