package mask

import (
	"html"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// escape is one way to write a character as several.
type escape struct {
	first byte
	// read returns what the escape at the start of s stands for, and its length. That is 0 if there is none.
	read func(s string) (text string, length int)
}

var escapes = []escape{{'\\', readBackslash}, {'%', readPercent}, {'&', readEntity}}

// undo returns nil if the view has no escape of this kind.
func (e escape) undo(v *view) *view {
	d := draft{view: view{parent: v}}
	for at := 0; ; {
		skipped := strings.IndexByte(v.text[at:], e.first)
		if skipped < 0 {
			return d.finish()
		}
		at += skipped
		text, length := e.read(v.text[at:])
		if length > 0 {
			d.put(span{at, at + length}, text)
		}
		at += max(length, 1)
	}
}

// unescaped returns what a value stands for, if it is written with any one kind of escape.
func unescaped(value string) (readings []string) {
	for _, kind := range escapes {
		if plain := kind.undo(&view{text: value}); plain != nil {
			readings = append(readings, plain.text)
		}
	}
	if plain, err := url.QueryUnescape(value); err == nil && plain != value {
		readings = append(readings, plain)
	}
	return readings
}

// number reads one of exactly so many digits at a place in s.
func number(s string, at, digits, base int) (n rune, ok bool) {
	if digits < 1 || at+digits > len(s) {
		return 0, false
	}
	for _, c := range []byte(s[at : at+digits]) {
		digit := strings.IndexByte("0123456789abcdef"[:base], lower(c))
		if digit < 0 {
			return 0, false
		}
		n = n*rune(base) + rune(digit)
	}
	return n, true
}

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}

func oneByte(n rune) string { return string([]byte{byte(n)}) }

func readPercent(s string) (string, int) {
	if n, ok := number(s, 1, 2, 16); ok {
		return oneByte(n), 3
	}
	return "", 0
}

// readBackslash knows the escapes of JSON, of the string literals of the usual languages, and of regular expressions.
func readBackslash(s string) (string, int) {
	if len(s) < 2 {
		return "", 0
	}
	if i := strings.IndexByte("abfnrtv", s[1]); i >= 0 {
		return "\a\b\f\n\r\t\v"[i : i+1], 2
	}
	if n, ok := number(s, 1, 3, 8); ok {
		return oneByte(n), 4
	}
	switch s[1] {
	case 'x':
		if n, ok := number(s, 2, 2, 16); ok {
			return oneByte(n), 4
		}
	case 'u':
		return readUnicode(s)
	case 'U':
		if n, ok := number(s, 2, 8, 16); ok {
			return string(n), 10
		}
	}
	if s[1] < utf8.RuneSelf && !isAlphanumeric(rune(s[1])) {
		return s[1:2], 2
	}
	return "", 0
}

// readUnicode reads \u00e9, a pair of surrogates, or \u{e9}.
func readUnicode(s string) (string, int) {
	if strings.HasPrefix(s, `\u{`) {
		end := strings.IndexByte(s[:min(len(s), len(`\u{10ffff}`))], '}')
		if n, ok := number(s, 3, end-3, 16); ok {
			return string(n), end + 1
		}
	}
	first, ok := number(s, 2, 4, 16)
	if !ok {
		return "", 0
	}
	if second, ok := number(s, 8, 4, 16); ok && utf16.IsSurrogate(first) && s[6:8] == `\u` {
		return string(utf16.DecodeRune(first, second)), 12
	}
	return string(first), 6
}

// maxEntity is the length of HTML's longest.
const maxEntity = 33

// readEntity reads one of XML or HTML that ends with its semicolon.
func readEntity(s string) (string, int) {
	end := strings.IndexByte(s[:min(len(s), maxEntity)], ';')
	if end < 2 || strings.ContainsAny(s[1:end], "&= ") {
		return "", 0
	}
	if digits, numeric := strings.CutPrefix(s[:end], "&#"); numeric {
		return readCharacterNumber(digits, end+1)
	}
	// What is left with its semicolon was only the start of a name, or none.
	text := html.UnescapeString(s[:end+1])
	if len(text) > 1 && strings.HasSuffix(text, ";") {
		return "", 0
	}
	return text, end + 1
}

// readCharacterNumber takes each number as it is, as XML does. HTML would read some as those of Windows-1252.
func readCharacterNumber(digits string, length int) (string, int) {
	base := 10
	if digits != "" && lower(digits[0]) == 'x' {
		digits = digits[1:]
		base = 16
	}
	n, err := strconv.ParseInt(digits, base, 32)
	if err != nil {
		return "", 0
	}
	return string(rune(n)), length
}
