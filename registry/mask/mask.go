// Package mask hides secrets, and their usual encodings, in what a step leaves
// behind. Step services and coordinators both use it. It does no I/O.
package mask

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Hidden stands in for a secret.
const Hidden = "[hidden]"

const (
	// minPart keeps small parts of a secret, such as the 1 in {"version": 1}, from
	// blanking unrelated text. A whole secret is hidden however short it is.
	minPart = 4
	// minBinary keeps chance matches from damaging pictures.
	minBinary = 8
)

// Masker hides the secrets that were added to it. Its zero value is ready for use,
// by one goroutine at a time.
type Masker struct {
	secrets     []string
	forms       []string
	credentials []string
	// prints holds the hashes of further forms, by their lengths.
	prints map[int][]uint64
}

// Credentials returns the secrets that were learned from headers.
func (m *Masker) Credentials() []string { return m.credentials }

// Secrets returns all that have been added or learned.
func (m *Masker) Secrets() []string { return m.secrets }

// Add adds secrets.
func (m *Masker) Add(secrets ...string) {
	for _, secret := range secrets {
		if secret == "" || secret == Hidden || slices.Contains(m.secrets, secret) {
			continue
		}
		m.secrets = append(m.secrets, secret)
		m.forms = append(m.forms, forms(secret)...)
	}
}

// AddJSON adds a secret JSON value: a string's text, or each part of anything larger.
func (m *Masker) AddJSON(value string) {
	decoder := json.NewDecoder(strings.NewReader(value))
	decoder.UseNumber()
	var decoded any
	if decoder.Decode(&decoded) == nil {
		m.addLeaves(decoded, 1)
	}
}

func (m *Masker) addLeaves(value any, minLength int) {
	switch v := value.(type) {
	case string:
		if len(v) >= minLength {
			m.Add(v)
		}
	case json.Number:
		m.addLeaves(v.String(), minLength)
	case []any:
		for _, item := range v {
			m.addLeaves(item, minPart)
		}
	case map[string]any:
		for _, item := range v {
			m.addLeaves(item, minPart)
		}
	}
}

func forms(secret string) []string {
	inJSON, _ := json.Marshal(secret)
	quoted := strconv.Quote(secret)
	query := url.QueryEscape(secret)
	all := []string{
		secret, string(inJSON[1 : len(inJSON)-1]), quoted[1 : len(quoted)-1], html.EscapeString(secret),
		query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(secret), url.User(secret).String(),
	}
	if len(secret) >= minPart {
		all = append(all, base64Forms(secret)...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// base64Forms covers a secret anywhere inside longer encoded text, where it may
// start at any of three offsets. Characters shared with its neighbours are left off.
func base64Forms(secret string) []string {
	var all []string
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		all = append(all, encoding.EncodeToString([]byte(secret)))
		for offset := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, offset), secret...))
			inner := encoded[(offset*8+5)/6 : (offset+len(secret))*8/6]
			all = append(all, inner, url.QueryEscape(inner))
		}
	}
	return all
}

// Text hides every secret in s. The result is valid UTF-8, as protobuf demands.
func (m *Masker) Text(s string) string {
	return strings.ToValidUTF8(m.hide(s, 1), "\uFFFD")
}

// Bytes hides every secret in b.
func (m *Masker) Bytes(b []byte) []byte {
	switch {
	case len(m.forms) == 0 || len(b) == 0:
		return b
	case utf8.Valid(b):
		return []byte(m.hide(string(b), 1))
	default:
		return []byte(m.hide(string(b), minBinary))
	}
}

// hide marks before it replaces, so that secrets which overlap are all covered.
func (m *Masker) hide(s string, minLength int) string {
	var marked []bool
	for _, form := range append(slices.Clip(m.forms), m.printed(s)...) {
		for from := 0; len(form) >= minLength; {
			i := strings.Index(s[from:], form)
			if i < 0 {
				break
			}
			if marked == nil {
				marked = make([]bool, len(s))
			}
			for j := range len(form) {
				marked[from+i+j] = true
			}
			from += i + len(form)
		}
	}
	if marked == nil {
		return s
	}
	var out strings.Builder
	for i := range len(s) {
		if !marked[i] {
			out.WriteByte(s[i])
		} else if i == 0 || !marked[i-1] {
			out.WriteString(Hidden)
		}
	}
	return out.String()
}
