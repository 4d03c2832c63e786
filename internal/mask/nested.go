package mask

import (
	"regexp"
	"slices"
	"strings"
)

// scope is a structure that has a credential's name, such as the inner one of {"password": {"value": …}}.
type scope struct {
	name string
	end  int
}

// holders are the names of the fields in a scope that hold the credential itself.
var holders = strings.Fields("value values data text plain plaintext raw content current new old")

// credentialAt returns the name by which a field is a credential, which may be that of the structure around it, or "".
func (s *scanner) credentialAt(label span) string {
	name := s.text[label.start:label.end]
	if isCredential(name) || s.isQueryKey(label) {
		return name
	}
	if label.start < s.scope.end && isAnyOf(name, holders) {
		return s.scope.name
	}
	return ""
}

func isAnyOf(name string, names []string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
}

// structureOpening also knows the name of a type in front of the brace.
var structureOpening = regexp.MustCompile(`^(?:\[\s*)?(?:&?(?:\[\])?[\w.]*\{|map\[)`)

// enterStructure reads none that lies in another, so no text is read twice.
func (s *scanner) enterStructure(name string, start int) {
	if start < s.scope.end {
		return
	}
	s.scope = scope{name, len(s.text)}
	depth := 0
	for at := start; at < len(s.text); at++ {
		switch s.text[at] {
		case '"':
			at = s.closingQuote(at)
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth == 0 && s.text[at-1] != '[' {
				s.scope.end = at
				return
			}
		}
	}
}

var (
	// labels are the fields whose value names the field "value" beside them.
	labels = []string{"name", "key", "type"}
	// bareLabel is a name with no quotes and the field after it, as in YAML and Go's %+v.
	bareLabel = regexp.MustCompile(`^([\w.-]+),?\s+(?i:value)[:=]`)
	// labelAfter follows a value that comes before its name.
	labelAfter = regexp.MustCompile(`^["'][\s,]*["']?(?i:name|key|type)["']?\s*[:=]\s*["']([\w.-]+)["']`)
	// tuple is a name and a value in brackets of their own.
	tuple = regexp.MustCompile(`^[(\[]b?["']([\w.-]+)["'],\s*b?(?:"([^"\n]*)"|'([^'\n]*)'|["'])`)
)

// barelyLabelled makes a scope of the field that follows a credential's name with no quotes.
func (s *scanner) barelyLabelled(start int) bool {
	found := bareLabel.FindStringSubmatch(s.ahead(start))
	if found == nil || !isCredential(found[1]) {
		return false
	}
	s.scope = scope{found[1], max(s.scope.end, start+len(found[0]))}
	return true
}

// labelledAfter reads a value in quotes whose name follows it.
func (s *scanner) labelledAfter(opening int) {
	if opening == len(s.text) || !isQuote(s.text[opening]) {
		return
	}
	end := s.closingQuote(opening)
	found := labelAfter.FindStringSubmatch(s.ahead(end))
	if found != nil && isCredential(found[1]) {
		s.add(found[1], span{opening + 1, end})
	}
}

// tuple reads ('X-Api-Key', 'VALUE'), and the same in square brackets if it stands in a list of such pairs.
func (s *scanner) tuple(at int) int {
	rest := s.ahead(at)
	first := strings.TrimPrefix(rest[1:], "b")
	if first == "" || !isQuote(first[0]) || !isCredential(first[1:1+nameLength(first[1:])]) || !s.mayStartTuple(at) {
		return at
	}
	found := tuple.FindStringSubmatch(rest)
	if found == nil {
		return at
	}
	value := found[2] + found[3]
	if isWord(value) && isCredential(value) {
		return at
	}
	comma := strings.IndexByte(rest, ',')
	opening := at + comma + strings.IndexAny(rest[comma:], `"'`)
	// More items make it a list of names.
	if strings.HasPrefix(s.text[min(s.closingQuote(opening)+1, len(s.text)):], ",") {
		return at
	}
	return s.quoted(found[1], opening)
}

// mayStartTuple leaves out calls, and lists that stand alone.
func (s *scanner) mayStartTuple(at int) bool {
	if s.text[at] == '(' {
		return at == 0 || !inName(s.text[at-1])
	}
	before := strings.TrimRight(s.behind(at), ", \r\n")
	return strings.HasSuffix(before, "[") || strings.HasSuffix(before, "]")
}

// tripleQuoted returns 0 unless a value starts with three quotes.
func (s *scanner) tripleQuoted(name string, opening int) int {
	quotes := strings.Repeat(s.text[opening:opening+1], 3)
	if !strings.HasPrefix(s.text[opening:], quotes) {
		return 0
	}
	start := opening + len(quotes)
	end := start + lengthBefore(s.text[start:], quotes)
	s.add(name, s.trimmed(span{start, end}))
	return end
}
