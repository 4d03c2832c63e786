package mask

import (
	"regexp"
	"strings"
)

// field is a value that a text shows as a credential, most often by the name in front of it.
type field struct {
	span
	name string
	// prose says that the value may be only the next words of a sentence.
	prose bool
}

// scanner reads a text once, from left to right. Each of its rules starts at one
// character, and returns where the text goes on: after all that it has read.
type scanner struct {
	text   string
	fields []field
	scope  scope
	// firstCurl is where the text first names that command, or else its end.
	firstCurl int
}

// lookAhead bounds what a rule reads before it knows that it has found a credential.
const lookAhead = 300

var startsRule = [256]bool{':': true, '=': true, '<': true, '-': true, 'B': true, '@': true, '(': true, '[': true}

func fieldsOf(text string) []field {
	s := scanner{text: text, firstCurl: lengthBefore(text, "curl ")}
	for at := 0; at < len(text); {
		if startsRule[text[at]] {
			at = max(at+1, s.read(at))
		} else {
			at++
		}
	}
	s.tables()
	return s.fields
}

func (s *scanner) read(at int) int {
	switch rest := s.text[at:]; {
	case strings.HasPrefix(rest, "://"):
		return s.userInfo(at + len("://"))
	case rest[0] == ':' || rest[0] == '=':
		return s.pair(at)
	case rest[0] == '<':
		return s.element(at)
	case strings.HasPrefix(rest, "-----BEGIN "):
		return s.privateKey(at)
	case rest[0] == '-':
		return s.flag(at)
	case rest[0] == '@':
		return s.dataSource(at)
	case rest[0] == '(' || rest[0] == '[':
		return s.tuple(at)
	case strings.HasPrefix(rest, "Bearer "):
		return s.bearer(at + len("Bearer "))
	}
	return at
}

func (s *scanner) ahead(at int) string { return s.text[at:min(len(s.text), at+lookAhead)] }

func (s *scanner) behind(at int) string { return s.text[max(0, at-lookAhead):at] }

// add returns the end of the value.
func (s *scanner) add(name string, at span) int {
	if value := s.text[at.start:at.end]; isValue(value) && !isCount(name, value) {
		s.fields = append(s.fields, field{span: at, name: name})
	}
	return at.end
}

func (s *scanner) bearer(start int) int {
	end := start
	for end < len(s.text) && (inBase64[s.text[end]] || strings.IndexByte(".~=", s.text[end]) >= 0) {
		end++
	}
	token := strings.TrimRight(s.text[start:end], ".")
	// A word may follow, as in "Bearer authentication" and "Bearer resource=".
	if len(token) < maxOrdinary || isWord(strings.TrimSuffix(token, "=")) {
		return start
	}
	return s.add("", s.withCut(span{start, start + len(token)}))
}

// withCut takes in the ellipsis after a value, which tells that there was more of it.
func (s *scanner) withCut(at span) span {
	if strings.HasPrefix(s.text[at.end:], ellipsis) {
		at.end += len(ellipsis)
	}
	return at
}

var privateKeyHead = regexp.MustCompile(`^-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----\r?\n`)

func (s *scanner) privateKey(at int) int {
	head := privateKeyHead.FindString(s.ahead(at))
	if head == "" {
		return at
	}
	start := at + len(head)
	body, _, _ := strings.Cut(s.text[start:], "-----")
	s.add("", s.trimmed(span{start, start + len(body)}))
	return start + len(body)
}

func (s *scanner) trimmed(at span) span {
	const space = " \t\r\n"
	value := strings.TrimLeft(s.text[at.start:at.end], space)
	start := at.end - len(value)
	return span{start, start + len(strings.TrimRight(value, space))}
}

// flag reads --password VALUE.
func (s *scanner) flag(at int) int {
	end := s.curlLogin(at)
	if end > 0 {
		return end
	}
	if !strings.HasPrefix(s.text[at:], "--") || at > 0 && s.text[at-1] != ' ' {
		return at
	}
	name := s.ahead(at)[:nameLength(s.ahead(at))]
	start := at + len(name) + 1
	if start >= len(s.text) || s.text[start-1] != ' ' || s.text[start] == '-' || !isCredential(name) {
		return at
	}
	if isQuote(s.text[start]) {
		return s.quoted(name, start)
	}
	return s.add(name, s.word(start))
}

// element reads <password>VALUE</password>, which may have a namespace, attributes and CDATA.
func (s *scanner) element(at int) int {
	tag := s.ahead(at + 1)
	name := tag[:nameLength(tag)]
	if local, ok := strings.CutPrefix(tag[len(name):], ":"); ok {
		name = local[:nameLength(local)]
	}
	if !isCredential(name) {
		return at
	}
	end := strings.IndexByte(tag, '>')
	if end < 0 || tag[end-1] == '/' {
		return at
	}
	// The scanner goes on inside the tag, whose attributes may be credentials too.
	s.content(name, at+end+2)
	return at
}

// content reads that of an element, if it has nothing but text.
func (s *scanner) content(name string, start int) {
	length := lengthUpTo(s.text[start:], "<")
	rest := s.text[start+length:]
	if inner, ok := strings.CutPrefix(rest, "<![CDATA["); ok {
		// Another section that opens ends the search, so that none is read twice.
		inner = inner[:lengthBefore(inner, "<![CDATA[")]
		start += length + len("<![CDATA[")
		s.add(name, s.trimmed(span{start, start + lengthBefore(inner, "]]>")}))
		return
	}
	if strings.HasPrefix(rest, "</") || rest == "" && strings.Contains(s.text[start:], cutMark) {
		s.add(name, s.trimmed(span{start, start + length}))
	}
}

// lengthBefore returns that of s up to the first end in it, if there is one.
func lengthBefore(s, end string) int {
	before, _, _ := strings.Cut(s, end)
	return len(before)
}

func isQuote(c byte) bool { return c == '"' || c == '\'' || c == '`' }

func inName(c byte) bool { return inBase64[c] && c != '+' && c != '/' || c == '.' }

func nameLength(s string) (n int) {
	for n < len(s) && inName(s[n]) {
		n++
	}
	return n
}
