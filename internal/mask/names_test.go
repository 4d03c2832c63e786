package mask_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/internal/mask"
)

// named holds texts that show hunter2 as a credential, each with how it is shown if that is not as hunter2 hidden.
var named = map[string]string{
	`login failed user=bob password=hunter2 tries=3`:                                   "",
	`?user=bob&access_token=hunter2&page=2`:                                            "",
	`https://bank.example/?key=hunter2`:                                                "",
	`postgres://bob:hunter2@db/shop`:                                                   "",
	`Login(user='bob', api_key='hunter2')`:                                             "",
	`Login{user=bob, token=hunter2}`:                                                   "",
	`Login[password=hunter2]`:                                                          "",
	`{User:bob Password:hunter2 Tries:3}`:                                              "",
	`&{User:bob SecretKey:hunter2}`:                                                    "",
	`main.Login{User:"bob", Passphrase:"hunter2"}`:                                     "",
	`Login { pwd: Some("hunter2") }`:                                                   "",
	`map[Accept:[*/*] X-Api-Key:[hunter2]]`:                                            "",
	`{'user': 'bob', 'pwd': b'hunter2'}`:                                               "",
	`{'token': ['hunter2', 'hunter2'], 'page': ['2']}`:                                 "",
	`{"user":"bob","secretKey" : "hunter2"}`:                                           "",
	`{"body":"{\"clientSecret\":\"hunter2\",\"n\":1}"}`:                                "",
	`{&quot;password&quot;:&quot;hunter2&quot;}`:                                       "",
	`next=%2Flogin%3Fpassword%3Dhunter2%26page%3D2`:                                    "",
	`{"name": "DB_PASSWORD", "value": "hunter2"}`:                                      "",
	`{:password=>"hunter2"}`:                                                           "",
	`context["token"] = "hunter2"`:                                                     "",
	`user[password]=hunter2`:                                                           "",
	"db:\n  password: hunter2\n  port: 5432":                                           "",
	"[db]\npassword = hunter2\nport = 5432":                                            "",
	`Server=db;Pwd=hunter2;Database=shop`:                                              "",
	`PGPASSWORD=hunter2 psql`:                                                          "",
	`login --password hunter2 --user bob`:                                              "",
	`it said password: hunter2, and failed`:                                            "",
	`<ws:Password Type="x">hunter2</ws:Password>`:                                      "",
	"<password>\n  <![CDATA[hunter2]]>\n</password>":                                   "",
	`<input name="password" type="hidden" value="hunter2">`:                            "",
	`<property name="db.password">hunter2</property>`:                                  "",
	"-----BEGIN PRIVATE KEY-----\nhunter2\n-----END PRIVATE KEY-":                      "",
	"--b\r\nContent-Disposition: form-data; name=\"password\"\r\n\r\nhunter2\r\n--b--": "",

	`> Authorization: Bearer hunter2`:               `> Authorization: [hidden]`,
	`sent Authorization: Token hunter2 to the bank`: `sent Authorization: [hidden] to the bank`,
	`authorization: Basic Ym9iOmh1bnRlcjI=`:         `authorization: [hidden]`,
	`map[Authorization:[Bearer hunter2]]`:           `map[Authorization:[[hidden]]]`,
	`eyJwYXNzd29yZCI6Imh1bnRlcjIifQ==`:              `[hidden]`,
}

func shown(text string) string {
	m := &mask.Masker{}
	m.Learn(text)
	return m.Text(text)
}

func TestACredentialIsKnownByItsName(t *testing.T) {
	for text, want := range named {
		if want == "" {
			want = strings.ReplaceAll(text, "hunter2", mask.Hidden)
		}
		m := &mask.Masker{}
		m.Learn(text)
		assert.Equal(t, want, m.Text(text))
		assert.Equal(t, "it was [hidden]", m.Text("it was hunter2"), text)
		assert.Equal(t, want, shown(want), "hiding again changes nothing")
	}
}

func TestAnOrdinaryWordOrNumberIsHiddenOnlyBesideItsName(t *testing.T) {
	for text, want := range map[string]string{
		"GET /items?key=order for the order":              "GET /items?key=[hidden] for the order",
		`{"password": "test", "note": "a test"}`:          `{"password": "[hidden]", "note": "a test"}`,
		"pwd=1234, and 1234 euros":                        "pwd=[hidden], and 1234 euros",
		"password: x\nx marks it":                         "password: [hidden]\nx marks it",
		"passphrase: correct horse battery\nit's correct": "passphrase: [hidden]\nit's correct",
		"{Password:two words Name:two}":                   "{Password:[hidden] Name:two}",
		"Cookie: lang=en; sid=a1b2c3d4\nen a1b2c3d4":      "Cookie: [hidden]\nen [hidden]",
	} {
		assert.Equal(t, want, shown(text))
	}
}

func TestWhatOnlyTellsOfCredentialsStaysReadable(t *testing.T) {
	for _, text := range []string{
		`token=null, signature=valid, key=colour, password: ****, {"secret": "", "credentials": true}`,
		`{"token_type": "Bearer", "tokenExpiresAt": "2026-06-01T12:00:00Z", "total_tokens": 1499, "hasPassword": "maybe", "tokenizer": "bpe-32k"}`,
		`refresh token: connection refused`,
		`auth: request timed out`,
		`unexpected token: EOF`,
		`Post "https://bank.example/oauth/token": dial tcp 10.0.0.1:443`,
		`GET http://auth:8080/token: status 500`,
		`/src/auth/token.go:41`,
		`    token = response.json()["access"]`,
		`{getToken:function(){},signature=this.parse(x)}`,
		`if token == other or secret::Kind`,
		`{Password: User:bob} password= user=bob`,
		`<credentials><user>bob-77</user></credentials> needs a <token> and more`,
		`WWW-Authenticate: Bearer realm="shop", for Bearer authentication`,
		`it has token=[hidden] and [hidden]`,
	} {
		assert.Equal(t, text, shown(text))
	}
}

func TestAFieldIsHiddenByItsName(t *testing.T) {
	m := &mask.Masker{}
	for _, name := range []string{"X-RateLimit-Bypass-Token", "X-Hub-Signature-256", "http.request.header.set_cookie", "db-password", "api.key", "SECRET_KEY_BASE", "X-Auth"} {
		assert.Equal(t, mask.Hidden, m.Field(name, "3600"), name)
	}
	for _, name := range []string{"Access-Control-Allow-Credentials", "X-Token-Expires-In", "X-RateLimit-Remaining-Tokens", "X-Author", "Idempotency-Key", "auth.order", "passenger"} {
		assert.Equal(t, "3600", m.Field(name, "3600"), name)
	}
}
