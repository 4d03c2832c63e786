// Package mask hides secrets in what a step or a component leaves behind. The coordinator
// runs it on all that it stores, and steptest does in the coordinator's place. It does no I/O.
//
// A secret is either declared, or known by the name in front of it. Both kinds are looked
// for in each view of a text: as it is written, and with its escapes undone.
package mask

import (
	"encoding/base64"
	"strings"
	"unicode"
)

// Hidden stands in for a secret.
const Hidden = "[hidden]"

// Masker hides the secrets that were added to it, and the credentials that a text names.
// Its zero value is ready for use, by one goroutine at a time.
type Masker struct {
	index index
	// added holds each secret once. named lists those that were learned by their names.
	added map[string]traits
	named []string
	// inflated counts the bytes that were decompressed for the text or result at hand.
	inflated int
}

// Add adds declared secrets.
func (m *Masker) Add(secrets ...string) {
	for _, secret := range secrets {
		if !m.add(secret, 0) {
			continue
		}
		for _, plain := range unescaped(secret) {
			if !ordinary(plain) {
				m.add(plain, 0)
			}
		}
	}
}

// AddNamed adds credentials that are known only by their names, as [Masker.Named] returns them.
func (m *Masker) AddNamed(credentials ...string) {
	for _, credential := range credentials {
		start, isCut := strings.CutSuffix(credential, ellipsis)
		kind := byName
		if isCut {
			kind |= openEnded
		}
		if !ordinary(start) && m.add(start, kind) {
			m.named = append(m.named, credential)
		}
	}
}

// Named returns the credentials that were added or learned by their names, in that order.
func (m *Masker) Named() []string { return m.named }

// add says whether the secret is new.
func (m *Masker) add(secret string, kind traits) bool {
	if strings.TrimSpace(secret) == "" || secret == Hidden {
		return false
	}
	if known, ok := m.added[secret]; ok && known.with(kind) == known {
		return false
	}
	if m.added == nil {
		m.added = map[string]traits{}
	}
	m.added[secret] = kind
	m.addSpellings(secret, kind)
	for line := range strings.FieldsFuncSeq(secret, isLineBreak) {
		line = strings.TrimSpace(line)
		if line != secret && strings.ContainsFunc(line, isAlphanumeric) && (kind&byName == 0 || !ordinary(line)) {
			m.addSpellings(line, kind)
		}
	}
	return true
}

var quoteEscapes = []*strings.Replacer{
	strings.NewReplacer(`"`, `\"`), strings.NewReplacer(`'`, `\'`), strings.NewReplacer(`"`, `\"`, `'`, `\'`), strings.NewReplacer(`"`, `\"`, `\'`, `\\'`),
}

// addSpellings covers what no view of a text can undo, as nothing marks it as an escape.
func (m *Masker) addSpellings(secret string, kind traits) {
	if ordinary(secret) {
		kind |= wholeWord
	}
	m.index.add(secret, kind)
	m.index.add(strings.ReplaceAll(secret, " ", "+"), kind)
	m.index.add(strings.ReplaceAll(secret, `"`, `""`), kind)
	m.index.add(strings.ReplaceAll(secret, `'`, `''`), kind)
	// Where only quotes are escaped, as in a {string}, undoing that would take the secret's own backslashes for escapes.
	if strings.Contains(secret, `\`) {
		for _, quotes := range quoteEscapes {
			m.index.add(quotes.Replace(secret), kind)
		}
	}
	m.index.add(inLatin1(secret), kind)
	if len(secret) >= minBinary {
		m.addBase64(secret, kind&^wholeWord)
	}
}

// addBase64 finds a secret in base64 that cannot be decoded as text, as its start is unknown or the rest is binary.
// The secret may stand at any of three offsets. The characters that it shares with its neighbours are left off.
func (m *Masker) addBase64(secret string, kind traits) {
	for offset := range 3 {
		padded := append(make([]byte, offset), secret...)
		for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			m.index.add(encoding.EncodeToString(padded)[(offset*8+5)/6:len(padded)*8/6], kind)
		}
	}
}

// inLatin1 returns a text that has no such form as it is.
func inLatin1(s string) string {
	encoded := make([]byte, 0, len(s))
	for _, r := range s {
		if r > unicode.MaxLatin1 {
			return s
		}
		encoded = append(encoded, byte(r))
	}
	return string(encoded)
}

// isLineBreak knows all that a host may split a log at.
func isLineBreak(r rune) bool {
	return strings.ContainsRune("\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029", r)
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// Learn adds the credentials that a text names, and says whether it names any.
func (m *Masker) Learn(s string) bool {
	m.inflated = 0
	return m.learn(view{text: s})
}

func (m *Masker) learn(root view) (found bool) {
	m.eachView(root, func(v *view) {
		found = found || v.unread != nil
		for _, f := range fieldsOf(v.text) {
			found = true
			m.learnValue(f.name, v.text[f.start:f.end], f.prose)
		}
	})
	return found
}

// Text hides the secrets in s, and the credentials that it names. The result is valid UTF-8, as protobuf demands.
func (m *Masker) Text(s string) string {
	m.inflated = 0
	return m.text(s)
}

func (m *Masker) text(s string) string {
	return strings.ToValidUTF8(replace(s, m.find(view{text: s})), "\uFFFD")
}

// Known hides only the secrets that were added, and leaves the credentials that s names for another masker to learn.
func (m *Masker) Known(s string) string {
	m.inflated = 0
	return m.known(s)
}

func (m *Masker) known(s string) string {
	var found []span
	m.eachView(view{text: s}, func(v *view) {
		m.index.search(v.text, func(at span, _ traits) { found = append(found, v.origin(at)) })
		for _, at := range v.unread {
			found = append(found, v.origin(at))
		}
	})
	return replace(s, found)
}

// HoldsDeclared says whether a text holds a secret that is known by more than its name.
func (m *Masker) HoldsDeclared(s string) (holds bool) {
	m.inflated = 0
	m.eachView(view{text: s}, func(v *view) {
		m.index.search(v.text, func(_ span, kind traits) { holds = holds || kind&byName == 0 })
	})
	return holds
}

// find returns what must be hidden in the text that a view is of.
func (m *Masker) find(root view) (found []span) {
	m.eachView(root, func(v *view) {
		hide := func(at span) { found = append(found, v.origin(at)) }
		m.index.search(v.text, func(at span, _ traits) { hide(at) })
		m.index.searchCuts(v.text, hide)
		for _, f := range fieldsOf(v.text) {
			hide(f.span)
		}
		for _, at := range v.unread {
			hide(at)
		}
	})
	return found
}
