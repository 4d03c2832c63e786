package mask_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/mask"
	"github.com/stepmesh/stepmesh/internal/testbed"
	"github.com/stepmesh/stepmesh/registry/pattern"
)

func knowing(secrets ...string) *mask.Masker {
	m := &mask.Masker{}
	m.Add(secrets...)
	return m
}

func TestASecretIsHiddenAfterAnyChainOfEncoders(t *testing.T) {
	for seed := range uint64(3000) {
		p := testbed.Plant(rand.New(rand.NewPCG(seed, 0)), 5)
		m := knowing(p.Secret)
		fromPrints := &mask.Masker{}
		fromPrints.AddPrints(m.Prints())
		shown := m.Text("before, " + p.Text + ", after")
		about := fmt.Sprintf("seed %d: %q through %q gives %q", seed, p.Secret, p.Chain, shown)
		require.Contains(t, shown, mask.Hidden, about)
		require.NotContains(t, shown, p.Core, about)
		require.Regexp(t, `^before, (?s:.*), after$`, shown, about)
		require.Equal(t, shown, fromPrints.Text("before, "+p.Text+", after"), about)
	}
}

func TestASecretWithABackslashIsHiddenWhereOnlyItsQuotesAreEscaped(t *testing.T) {
	for _, secret := range []string{`plugh"xyzzy\`, `plugh\n"xyzzy\'`} {
		assert.Equal(t, `key "[hidden]"`, knowing(secret).Text(`key "`+pattern.Escape(secret)+`"`))
	}
}

func TestOnlyTheSecretIsHidden(t *testing.T) {
	m := knowing(`mQ4+made/up "é" 7Zx=`)
	for text, want := range map[string]string{
		`{"a":"x\/y mQ4\u002Bmade\/up \"\u00e9\" 7Zx= z"}`:   `{"a":"x\/y [hidden] z"}`,
		`?a=%20&b=mQ4%2bmade%2fup+%22%c3%a9%22+7Zx%3d&c=%20`: `?a=%20&b=[hidden]&c=%20`,
		`<a>&lt;mQ4+made/up &quot;&#233;&quot; 7Zx=&gt;</a>`: `<a>&lt;[hidden]&gt;</a>`,
		`b'mQ4+made/up "\xc3\xa9" 7Zx='`:                     `b'[hidden]'`,
		`'mQ4+made/up "\xe9" 7Zx='`:                          `'[hidden]'`,
		`a: "mQ4+made/up \"\303\251\" 7Zx="`:                 `a: "[hidden]"`,
		`"mQ4+made/up \"\u{e9}\" 7Zx="`:                      `"[hidden]"`,
		`1,"mQ4+made/up ""é"" 7Zx=",2`:                       `1,"[hidden]",2`,
	} {
		assert.Equal(t, want, m.Text(text))
	}
}

func TestASecretIsFoundInBase64ThatIsNoText(t *testing.T) {
	const secret = `p@ss "wörd"/<+>?~~~`
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		for offset := range 6 {
			shown := knowing(secret).Text(encoding.EncodeToString([]byte(strings.Repeat("\x00", offset+1) + secret + "!")))
			assert.Regexp(t, `^.{0,9}\[hidden\].{0,5}$`, shown)
		}
	}
}

func TestEachLineOfASecretIsHiddenButForPunctuation(t *testing.T) {
	m := knowing("{\r\n  first-line-1\r\n  second-line-2\r\n}\r\n")
	assert.Equal(t, "> {\n>    [hidden]\n>    [hidden]\n> }", m.Text("> {\n>    first-line-1\n>    second-line-2\n> }"))
}

func TestSecretsThatOverlapAreBothHidden(t *testing.T) {
	assert.Equal(t, "x [hidden] y", knowing("abc1ef", "1efghi").Text("x abc1efghi y"))
}

func TestAShortSecretIsHiddenAsAWholeWord(t *testing.T) {
	m := knowing("order")
	m.AddJSON(`737`)
	m.AddJSON(`{"version": 1, "cards": [4111111111111111]}`)
	assert.Equal(t, `1 card x[hidden], code [hidden], not 17370; the [hidden], no border; a\n[hidden] %3D[hidden] 是[hidden]`,
		m.Text(`1 card x4111111111111111, code 737, not 17370; the order, no border; a\norder %3Dorder 是order`))
}

func TestTheStartOfASecretIsHiddenAtACut(t *testing.T) {
	for seed := range uint64(300) {
		p := testbed.Plant(rand.New(rand.NewPCG(seed, 1)), 3)
		core := strings.Index(p.Text, p.Core)
		if core < 0 {
			continue
		}
		m := knowing(p.Secret)
		for end := core + 4; end < len(p.Text); end++ {
			shown := m.Text(strings.ToValidUTF8(p.Text[:end], "") + "… (cut)")
			require.NotContains(t, shown, p.Core[:4], "seed %d: %q through %q", seed, p.Secret, p.Chain)
		}
	}
	encoded := base64.StdEncoding.EncodeToString([]byte("user:topaz/beryl-onyx-5150"))
	assert.Equal(t, "[hidden]… (cut)", knowing("topaz/beryl-onyx-5150").Text(encoded[:27]+"… (cut)"))
	assert.Equal(t, "topaz is a stone… (cut)", knowing("topaz/beryl").Text("topaz is a stone… (cut)"))
}

func TestPrintsOfTheFirstReleaseStillMatch(t *testing.T) {
	// The length of "abc", and its hash.
	m := &mask.Masker{}
	m.AddPrints(mask.Prints("\x00\x00\x00\x03\x2a\x11\xb3\x32\xe3\xed\x7f\x86"))
	assert.Equal(t, "x[hidden]x", m.Text("xabcx"))
}

func FuzzText(f *testing.F) {
	for text := range named {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for end := range min(len(text), 200) {
			m := knowing("beryl-5150")
			m.Learn(text[:end])
			shown := m.Text(text[:end] + " beryl-5150")
			require.True(t, utf8.ValidString(shown))
			require.NotContains(t, shown, "beryl-5150")
		}
	})
}
