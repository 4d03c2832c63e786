package mask

import (
	"regexp"
	"strings"
)

// pair reads a name, the colon or equals sign at a place, and a value. That is how JSON, YAML,
// forms, headers, logs and the printed structures of most languages show a field.
func (s *scanner) pair(at int) int {
	label := s.nameBefore(at)
	name := s.text[label.start:label.end]
	if name == "" {
		return at
	}
	if isAnyOf(name, labels) {
		end := s.namedElsewhere(s.valueStart(at))
		if end > 0 {
			return end
		}
		if s.barelyLabelled(s.valueStart(at)) {
			return at
		}
	}
	credential := s.credentialAt(label)
	if credential != "" {
		return s.value(credential, label, at)
	}
	if strings.EqualFold(name, "value") {
		s.labelledAfter(s.valueStart(at))
	}
	return at
}

// value reads that of a credential, after the separator at a place.
func (s *scanner) value(name string, label span, at int) int {
	start := s.valueStart(at)
	if start == len(s.text) {
		return at
	}
	if s.text[at] == ':' {
		end := s.block(name, label, start)
		if end > 0 {
			return end
		}
	}
	rest := s.ahead(start)
	opening := quoteOpening.FindString(rest)
	if opening != "" {
		return s.quotedList(name, start+len(opening)-1, strings.Contains(opening, "["))
	}
	if structureOpening.MatchString(rest) {
		s.enterStructure(name, start)
	}
	if notAValue.MatchString(rest) {
		return at
	}
	return s.bare(name, label, at, start)
}

var (
	// quoteOpening also knows b'…', Some("…") and the start of a list.
	quoteOpening = regexp.MustCompile("^(?:[bru]|\\w+\\(|\\[\\s*|\\[\\]\\w+\\{)?[\"'`]")
	// notAValue is an operator, a structure, a call, a line's end, a value that is hidden, or one that only a further view can read.
	notAValue = regexp.MustCompile(`^(?:[=:{<\r\n]|\[[{\]\r\n]|\[\s+\{|&\{|&?\w+\.\w+\{[A-Z]\w*:|map\[|function ?\(|\w+(?:\.\w+)+\(|\[hidden\](?:[^\pL\d]|$)|\\+["']|\\u002[27]|%2[27]|&(?:quot|apos|#\w+);)`)
	// valueAfterName is what stands between name="password" and its value: in a part of a form, an element, or a list of pairs.
	valueAfterName = regexp.MustCompile(`^(?:(\r?\n(?:[\w-]+:.*\n)*\r?\n)|(?:\s+\w+="[^"]*")*?[\s,]*["']?(?i:value)["']?\s*[:=]\s*["']|(\s*>))`)
	// nextField is the name of another field, after the separator in front of it.
	nextField = regexp.MustCompile(`^[&,;](?:amp;)?[\w.%\[\]-]+[=:]`)
	// structRest is the further words of a field in Go's %+v.
	structRest = regexp.MustCompile(`^((?: [^\s:{}]+)+?)(?:\}| \w+:)`)
	// nextWord goes on with a sentence, and fieldName starts a field.
	nextWord  = regexp.MustCompile(`^(?:: | +[^\s:=]+(?:\s|: |$))`)
	fieldName = regexp.MustCompile(`^ *[A-Z]\w*:\S`)
)

// nameBefore returns the name in front of a separator, without its quotes or brackets.
func (s *scanner) nameBefore(separator int) span {
	limit := max(0, separator-maxName)
	end := limit + len(strings.TrimRight(s.text[limit:separator], " \t]"))
	if end > limit && isQuote(s.text[end-1]) {
		return s.quotedName(limit, end-1)
	}
	start := end
	for start > limit && inName(s.text[start-1]) {
		start--
	}
	// The end of a path is no name.
	if start > 0 && s.text[start-1] == '/' && s.text[separator] == ':' {
		return span{}
	}
	return span{start, end}
}

func (s *scanner) quotedName(limit, end int) span {
	start := end
	for start > limit && (inName(s.text[start-1]) || strings.IndexByte(" :$@[]", s.text[start-1]) >= 0) {
		start--
	}
	if start == 0 || s.text[start-1] != s.text[end] {
		return span{}
	}
	return span{start, end}
}

// isQueryKey knows the names that are a credential's only in a URL.
func (s *scanner) isQueryKey(label span) bool {
	name := s.text[label.start:label.end]
	return (name == "key" || name == "sig") && label.start > 0 && strings.IndexByte("?&", s.text[label.start-1]) >= 0
}

// valueStart passes a separator, which may be => or :=, and the space after it.
func (s *scanner) valueStart(separator int) int {
	start := separator + 1
	if rest := s.text[separator:]; strings.HasPrefix(rest, "=>") || strings.HasPrefix(rest, ":=") {
		start++
	}
	return len(s.text) - len(strings.TrimLeft(s.text[start:], " \t"))
}

// namedElsewhere reads a field whose name is itself a value, in quotes at start. It returns 0 if there is none.
func (s *scanner) namedElsewhere(start int) int {
	rest := s.ahead(start)
	if rest == "" || !isQuote(rest[0]) {
		return 0
	}
	name, _, closed := strings.Cut(rest[1:], rest[:1])
	if !closed || !isCredential(name) {
		return 0
	}
	start += len(name) + 2
	between := valueAfterName.FindStringSubmatch(s.ahead(start))
	if between == nil {
		return 0
	}
	start += len(between[0])
	inForm := between[1] != ""
	inElement := between[2] != ""
	switch {
	case inForm:
		return s.add(name, s.trimmed(span{start, start + lengthBefore(s.text[start:], "\n--")}))
	case inElement:
		s.content(name, start)
		return start + lengthUpTo(s.text[start:], "<")
	}
	return s.quoted(name, start-1)
}

// quoted reads a value from its opening quote to its closing one, or else to the end of the line.
func (s *scanner) quoted(name string, opening int) int {
	return min(s.add(name, span{opening + 1, s.closingQuote(opening)})+1, len(s.text))
}

func (s *scanner) closingQuote(opening int) int {
	end := opening + 1
	for end < len(s.text) && s.text[end] != s.text[opening] && s.text[end] != '\n' {
		if s.text[end] == '\\' {
			end++
		}
		end++
	}
	return min(end, len(s.text))
}

func (s *scanner) quotedList(name string, opening int, isList bool) int {
	closing := s.tripleQuoted(name, opening)
	if closing > 0 {
		return closing
	}
	for {
		end := s.quoted(name, opening)
		opening = len(s.text) - len(strings.TrimLeft(s.text[end:], ", \t\r\n"))
		if !isList || opening == len(s.text) || !isQuote(s.text[opening]) {
			return end
		}
	}
}

// closers may follow a value with no quotes.
const closers = ` ,;.:)}]'\`

// word returns a value with no quotes, up to a space or the next field, and without the punctuation after it.
func (s *scanner) word(start int) span {
	end := start
	for end < len(s.text) && strings.IndexByte(" \t\r\n\"<", s.text[end]) < 0 {
		if strings.IndexByte("&,;", s.text[end]) >= 0 && nextField.MatchString(s.ahead(end)) {
			break
		}
		end++
	}
	return span{start, start + len(strings.TrimRight(s.text[start:end], closers))}
}

// bare reads a value with no quotes. How far that goes depends on what stands around it.
func (s *scanner) bare(name string, label span, separator, start int) int {
	colon := s.text[separator] == ':'
	spaced := s.text[start-1] == ' ' || s.text[start-1] == '\t'
	switch {
	case colon && s.text[start] == '[' && !strings.HasPrefix(s.text[start:], Hidden):
		// Go prints a list of texts so, as in a map of headers.
		return s.add(name, span{start + 1, start + 1 + lengthUpTo(s.text[start+1:], "]\n")})
	case isCookie(name) || isAuthorization(name):
		return s.header(name, start)
	case !colon && spaced && !s.startsLine(label.start, ""):
		// It is an empty field, or a line of source in a stack.
		return separator
	case spaced && fieldName.MatchString(s.ahead(start)):
		return separator
	case spaced:
		return s.sentence(name, label, start)
	}
	value := s.word(start)
	if more := structRest.FindStringSubmatch(s.ahead(value.end)); colon && more != nil {
		s.add(name, value)
		value.end += len(more[1])
	}
	return s.add(name, value)
}

// header reads a scheme with its credential, or a list that has commas or semicolons between its items.
func (s *scanner) header(name string, start int) int {
	if !isCookie(name) && headerProse.MatchString(s.ahead(start)) && !knownScheme.MatchString(s.ahead(start)) {
		return start
	}
	end := start
	for words := 0; ; words++ {
		word := s.text[end : end+lengthUpTo(s.text[end:], " \r\n\"<&")]
		end += len(word)
		if strings.HasSuffix(word, "=") && quotedItem.MatchString(s.ahead(end)) {
			return s.add(name, span{start, end + lengthUpTo(s.text[end:], "\r\n")})
		}
		isScheme := words == 0 && schemeLike.MatchString(word)
		isItem := strings.HasSuffix(word, ";") || strings.HasSuffix(word, ",") && strings.Contains(word, "=")
		if !isScheme && !isItem || !strings.HasPrefix(s.text[end:], " ") {
			break
		}
		end++
	}
	s.add(name, span{start, start + len(strings.TrimRight(s.text[start:end], closers))})
	return end
}

var (
	knownScheme = regexp.MustCompile(`(?i)^(?:bearer|basic|token|digest|negotiate|ntlm|apikey|oauth) `)
	headerProse = regexp.MustCompile(`^[A-Za-z]?[a-z]+:? [a-z]+(?:[\s:,]|$)`)
	quotedItem  = regexp.MustCompile(`^"[\w/]`)
	schemeLike  = regexp.MustCompile(`^(?:[A-Za-z-]{2,12}|AWS4-\S+)$`)
)

// sentence reads what follows "name: ". That is all the rest of a line of YAML, but may also be prose, as in "bad token: it has expired".
func (s *scanner) sentence(name string, label span, start int) int {
	first := s.word(start)
	if isScheme(name, s.text[start:first.end]) && strings.HasPrefix(s.text[first.end:], " ") {
		return s.header(name, start)
	}
	prose := isWord(s.text[start:first.end]) && nextWord.MatchString(s.ahead(first.end))
	if prose && !passwordName.MatchString(name) || !holdsCredential(name, s.text[start:first.end]) {
		return first.end
	}
	s.fields = append(s.fields, field{first, name, prose})
	if !s.startsLine(label.start, " \t-") {
		return first.end
	}
	line := s.trimmed(span{start, start + lengthUpTo(s.text[start:], "\r\n")})
	return s.add(name, line)
}

// startsLine says whether only some characters stand between the start of a line and a place.
func (s *scanner) startsLine(at int, indentation string) bool {
	before := strings.TrimRight(s.text[max(0, at-maxName):at], indentation)
	return before == "" || strings.HasSuffix(before, "\n")
}
