package mask

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxName is longer than the name of any field.
const maxName = 100

var (
	// stems spares most names the closer look. Each credential's name has one.
	stems = bytes.Fields([]byte("pass pwd secret token key credential signature auth cookie session jwt"))
	// Both of these are for a name in lower case, with a space between its words.
	credentialName = regexp.MustCompile(`(pass ?(word|phrase|code)|passwd|pwd|secret|token|credential|signature|authorization|cookie|jwt|` +
		`(api|access|secret|private|subscription|signing|encryption|master|account|auth) ?key|session ?id)s?( |$)|` +
		`(^| )(auth|(db|user|admin|smtp) ?pass)$`)
	aboutCredential = regexp.MustCompile(`^access control |(^| )rate ?limit (limit|remaining|reset|used)|^(has|is|use|with|max|min) |` +
		` (type|kind|expires|expired|expiry|expiration|in|at|on|ttl|lifetime|timeout|age|time|date|scopes?|algorithm|alg|method|version|format|` +
		`url|uri|endpoint|host|port|path|file|dir|name|label|length|size|count|limit|used|policy|required|enabled|valid|status|state|error|` +
		`failed|provider|issuer|owner|source|service|server|user|username)$`)
	passwordName = regexp.MustCompile(`(?i)pass|pwd|secret`)
)

// isCredential says whether a field, header, parameter or session key of that name holds a credential.
func isCredential(name string) bool {
	if len(name) > maxName {
		name = name[len(name)-maxName:]
	}
	if !hasStem(name) {
		return false
	}
	words := wordsOf(lastPart(name))
	return credentialName.MatchString(words) && !aboutCredential.MatchString(words)
}

// KeyName returns the name that a session key is judged by. That is "token" for "token.Noor",
// since a person's name, which may have dots of its own, does not make a credential less of one.
func KeyName(key string) string {
	for i := range len(key) {
		if key[i] == '.' && isCredential(key[:i]) {
			return key[:i]
		}
	}
	return key
}

// NamesCredential says whether a session key or a parameter of that name holds a credential.
func NamesCredential(key string) bool { return isCredential(KeyName(key)) }

func hasStem(name string) bool {
	var buffer [maxName]byte
	lowered := buffer[:len(name)]
	for i := range lowered {
		lowered[i] = lower(name[i])
	}
	for _, stem := range stems {
		if bytes.Contains(lowered, stem) {
			return true
		}
	}
	return false
}

// lastPart leaves out what a name with dots has in front, such as the team in "auth.order". Some last parts say too little alone.
func lastPart(name string) string {
	dot := strings.LastIndexByte(name, '.')
	if last := name[dot+1:]; dot > 0 && (strings.EqualFold(last, "key") || strings.EqualFold(last, "value")) {
		dot = strings.LastIndexByte(name[:dot], '.')
	}
	return name[dot+1:]
}

// wordsOf returns "x api key" for X-API-Key, x_api_key2 and xAPIKey.
func wordsOf(name string) string {
	var words strings.Builder
	letters := []rune(" " + name + " ")
	for i := 1; i < len(letters)-1; i++ {
		before := letters[i-1]
		r := letters[i]
		after := letters[i+1]
		if !unicode.IsLetter(r) {
			continue
		}
		starts := !unicode.IsLetter(before) || unicode.IsUpper(r) && (unicode.IsLower(before) || unicode.IsLower(after))
		if starts && words.Len() > 0 {
			words.WriteByte(' ')
		}
		words.WriteRune(unicode.ToLower(r))
	}
	return words.String()
}

// maxOrdinary is the length of the longest word or number that is taken for an ordinary one.
const maxOrdinary = 8

// ordinary says whether a value would blank unrelated text if it were hidden wherever it stands. If it is
// declared, it is hidden as a whole word. If it is only named, it is hidden only beside its name.
func ordinary(value string) bool {
	length := utf8.RuneCountInString(value)
	return length < startBytes || length <= maxOrdinary && (isWord(value) || isNumber(value))
}

// isWord is for letters in lower case, in capitals, or with a capital first.
func isWord(s string) bool {
	if s == "" || strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return false
	}
	_, first := utf8.DecodeRuneInString(s)
	return !strings.ContainsFunc(s[first:], unicode.IsUpper) || !strings.ContainsFunc(s, unicode.IsLower)
}

func isNumber(s string) bool { return s != "" && strings.Trim(s, "0123456789.-") == "" }

var noValues = strings.Fields("true false null nil none undefined yes no ok eof valid invalid expired missing required optional unknown " +
	"empty unset present absent enabled disabled accepted rejected refused denied revoked forbidden unauthorized redacted hidden")

// holdsCredential says whether a name and its value together are those of a credential. Some values only say that there is none.
func holdsCredential(name, value string) bool {
	return isCredential(name) && isValue(value) && !isCount(name, value)
}

// isCount is for a field such as total_tokens.
func isCount(name, value string) bool {
	return isNumber(value) && strings.Contains(strings.ToLower(name), "tokens")
}

func isValue(value string) bool {
	core := strings.TrimFunc(value, func(r rune) bool { return !isAlphanumeric(r) })
	if core == "" {
		// Stars, dots and brackets stand for a value that was left out.
		return len(strings.Trim(value, " \t\r\n*.…-|>{}[]()")) >= startBytes
	}
	return !slices.ContainsFunc(noValues, func(word string) bool { return strings.EqualFold(word, core) })
}
