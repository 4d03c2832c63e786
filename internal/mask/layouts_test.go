package mask_test

import (
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/mask"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

const planted = "Zq9madeUpXw7Kp2Lm5"

func TestACredentialIsKnownInAnyLayout(t *testing.T) {
	for _, layout := range []string{
		`{"password":{"value":"§","hint":"first-pet"},"total":{"value":"12.50 EUR"}}`,
		`{"credentials":[{"type":"password","temporary":false,"value":"§"}]}`,
		`[{"type":"password","value":"§"},{"name":"X-Api-Key","value":"§"},{"name":"Accept","value":"text/html"}]`,
		`{"value":"§","name":"X-Api-Key"}`,
		`{Password:{Value:§} User:bob}`,
		"env:\n- name: DB_PASSWORD\n  value: §\n- name: HOST\n  value: db-7",
		"db:\n  password: |\n    §\n  host: db-7",
		"password:\n  value: §\nlimit:\n  value: 12.50",
		"api_keys:\n- §\n- '§'\nhosts:\n- db-7",
		`http.Header{"Accept":[]string{"text/html"}, "X-Api-Key":[]string{"§"}}`,
		`[('Accept', 'text/html'), ('X-Api-Key', '§')]`,
		`[["X-Api-Key","§"]]`,
		`password = """§""" # once`,
		`open bob:§@tcp(db:3306)/shop`,
		`https://§@git.example/x.git`,
		`curl -u bob:§ https://shop.example`,
		`curl --user 'bob:§' https://shop.example`,
		"user,password,city\r\nbob,§,Oslo\r\n\"Doe, J\",\"§\",Rome\r\ndone",
	} {
		text := strings.ReplaceAll(layout, "§", planted)
		want := strings.ReplaceAll(layout, "§", mask.Hidden)
		m := &mask.Masker{}
		m.Learn(text)
		assert.Equal(t, want, m.Text(text))
		assert.Equal(t, mask.Hidden, m.Text(planted), layout)
		assert.Equal(t, want, shown(want), "hiding again changes nothing")
	}
}

func TestSimilarLayoutsStayReadable(t *testing.T) {
	for _, text := range []string{
		`ssh://git@git.example/x.git`, `docker run -u 1000:1000 shop`, `{"required":["password","first_name"]}`,
		`('password', 'first_name', 'city')`, "bad token, try again\nlater, please", "user,token_type\nbob,Bearer",
	} {
		assert.Equal(t, text, shown(text))
	}
}

func TestASecretIsHiddenInPrintedBytes(t *testing.T) {
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, err := writer.Write([]byte(strings.Repeat(planted+" ", 9)))
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	for text, want := range map[string]string{
		fmt.Sprintf("got b%+q.", zipped.Bytes()): `got b"[hidden]".`,
		fmt.Sprintf("got %v", zipped.Bytes()):    "got [[hidden]]",
		fmt.Sprintf("got %v", []byte(planted)):   "got [[hidden]]",
		fmt.Sprintf("got % x.", planted):         "got [hidden].",
		fmt.Sprintf("%#v", []byte(planted)):      "[]byte{[hidden]}",
		hex.Dump([]byte("x=" + planted)):         "[hidden]\n",
		"[1 2 3 4 5 6 7]":                        "[1 2 3 4 5 6 7]",
	} {
		assert.Equal(t, want, knowing(planted).Text(text))
	}
}

func TestASecretIsHiddenWhereItIsWrappedInQuotes(t *testing.T) {
	assert.Equal(t, "{'v': '[hidden]'}", knowing("correct horse battery staple").Text("{'v': 'correct horse '\n      'battery staple'}"))
}

func TestUTF16IsReadAndKept(t *testing.T) {
	wide := func(s string) []byte { return []byte(strings.Join(strings.Split(s, ""), "\x00") + "\x00") }
	assert.Equal(t, wide("a [hidden] b"), hiddenBody(knowing(planted), &stepv1.Payload{Body: wide("a " + planted + " b")}))
}

func TestRepeatedLayoutsAreReadOnce(t *testing.T) {
	for _, part := range []string{`"token":{`, "token:\n", "token: |\n", "a,token\na\",\"b\n", "a:b@tcp(", "curl -u ", "1 ", "\x1f\x8b\x08", `value:"`, `('token', '`} {
		start := time.Now()
		knowing(planted).Text(strings.Repeat(part, 50_000))
		assert.Less(t, time.Since(start), 10*time.Second, part)
	}
}
