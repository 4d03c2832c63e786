package testbed

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"html"
	"math/rand/v2"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"unicode/utf16"
)

// Encoder writes a text as some real system would.
type Encoder struct {
	Name   string
	Encode func(string) string
}

func inJSON(s string) string {
	encoded, _ := json.Marshal(map[string]string{"seen": s})
	return string(encoded)
}

// escapeUnits writes the characters that a pattern finds as JSON's \u escapes.
func escapeUnits(s, pattern, format string) string {
	return regexp.MustCompile(pattern).ReplaceAllStringFunc(s, func(character string) (escaped string) {
		for _, unit := range utf16.Encode([]rune(character)) {
			escaped += fmt.Sprintf(format, unit)
		}
		return escaped
	})
}

// Gzip compresses a text.
func Gzip(s string) []byte {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, _ = writer.Write([]byte(s))
	_ = writer.Close()
	return out.Bytes()
}

// Encoders are those of Go's library, and the ways in which those of other languages differ from them.
var Encoders = []Encoder{
	{"JSON", inJSON},
	{"PHP's JSON", func(s string) string {
		return escapeUnits(strings.ReplaceAll(inJSON(s), "/", `\/`), `[^\x00-\x7f]`, `\u%04x`)
	}},
	{".NET's JSON", func(s string) string { return escapeUnits(inJSON(s), "[^\\x00-\\x7f]|[+'`]", `\u%04X`) }},
	{"Go's quoting", strconv.Quote},
	{"Go's quoting in ASCII", strconv.QuoteToASCII},
	{"JavaScript", template.JSEscapeString},
	{"query", func(s string) string { return "seen=" + url.QueryEscape(s) }},
	{"query in lower case", func(s string) string {
		return regexp.MustCompile(`%..`).ReplaceAllStringFunc(url.QueryEscape(s), strings.ToLower)
	}},
	{"path", url.PathEscape},
	{"HTML", html.EscapeString},
	{"HTML with names", strings.NewReplacer("&", "&amp;", `"`, "&quot;", "'", "&apos;", "<", "&lt;", ">", "&gt;", "é", "&eacute;", "/", "&#x2F;").Replace},
	{"XML", func(s string) string {
		var out strings.Builder
		_ = xml.EscapeText(&out, []byte(s))
		return "<seen>" + out.String() + "</seen>"
	}},
	{"base64", func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }},
	{"base64 for URLs", func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte("user:" + s)) }},
	{"base64 in lines", func(s string) string {
		return regexp.MustCompile(`.{76}`).ReplaceAllString(base64.StdEncoding.EncodeToString([]byte(s)), "$0\r\n")
	}},
	{"gzip in base64", func(s string) string { return base64.StdEncoding.EncodeToString(Gzip(s)) }},
	{"hex", func(s string) string { return hex.EncodeToString([]byte(s)) }},
}

// Planted is a secret, as a chain of encoders has written it.
type Planted struct {
	Secret string
	// Core is a part of the secret that no escape changes.
	Core string
	// Text is what the last encoder wrote, and Chain names them all.
	Text  string
	Chain []string
}

// Plant makes up a secret that is hard to escape, and passes it through up to so many encoders.
func Plant(random *rand.Rand, encoders int) Planted {
	awkward := []string{`"`, `'`, `\`, `/`, `+`, ` `, `%`, `&`, `<`, `>`, `=`, `é`, `😀`, `%41`, `\n`, `&amp;`, `\u0041`, `a`, `7`}
	some := func() (s string) {
		for range random.IntN(5) {
			s += awkward[random.IntN(len(awkward))]
		}
		return s
	}
	p := Planted{Core: fmt.Sprintf("Zq%012x", random.Uint64()>>16)}
	p.Secret = some() + p.Core + some()
	p.Text = p.Secret
	for range random.IntN(encoders + 1) {
		e := Encoders[random.IntN(len(Encoders))]
		p.Text = e.Encode(p.Text)
		p.Chain = append(p.Chain, e.Name)
	}
	return p
}

// Traces returns what no output may hold: the core, and the longest part of the text that no report would escape.
func (p Planted) Traces() []string {
	runs := regexp.MustCompile(`[A-Za-z0-9]+`).FindAllString(p.Text, -1)
	return []string{p.Core, slices.MaxFunc(runs, func(a, b string) int { return len(a) - len(b) })}
}
