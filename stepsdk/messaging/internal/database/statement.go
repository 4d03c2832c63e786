package database

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

type dialect int

const (
	postgreSQL dialect = iota
	mySQL
)

// slot stands for a value in the text of a statement. No statement holds it otherwise.
const slot = "\x00"

// statement is one SQL statement, split into tokens. Comments and white space are not among them.
type statement struct {
	text   string
	tokens []token
}

type token struct {
	// text is in upper case.
	text   string
	offset int
}

var (
	readingWords = []string{"SELECT", "WITH", "VALUES", "TABLE", "SHOW"}
	// sessionWords start statements that would seem to work, and have no effect on the next action.
	sessionWords = []string{"BEGIN", "START", "COMMIT", "END", "ROLLBACK", "ABORT", "SAVEPOINT", "RELEASE", "XA", "SET", "RESET", "USE", "LOCK", "UNLOCK", "PREPARE", "DECLARE", "LISTEN"}

	word        = regexp.MustCompile(`^[\w\x{80}-\x{10FFFF}][\w$\x{80}-\x{10FFFF}]*`)
	dollarQuote = regexp.MustCompile(`^\$(?:[\pL_][\pL\w]*)?\$`)
	numbered    = regexp.MustCompile(`^\$\d`)
	mySQLLine   = regexp.MustCompile(`^(?:#|--(?:\s|$))`)
)

// parse checks a statement in which each value is a [slot].
func (d dialect) parse(text string, readOnly bool) (statement, error) {
	tokens, err := d.split(text)
	if err != nil {
		return statement{}, err
	}
	if len(tokens) > 0 && tokens[len(tokens)-1].text == ";" {
		text = text[:tokens[len(tokens)-1].offset]
		tokens = tokens[:len(tokens)-1]
	}
	s := statement{text, tokens}
	switch verb := s.verb(); {
	case verb == "":
		return s, errors.New("write a statement after the name of the connection")
	case verb == slot:
		return s, errors.New("a value is bound, so it cannot be the statement")
	case s.has(";"):
		return s, errors.New("an action runs one statement; give each its own action")
	case readOnly && !slices.Contains(readingWords, verb):
		return s, fmt.Errorf("a query only reads, so it starts with one of %s; use execute for %s", strings.Join(readingWords, ", "), verb)
	case readOnly && s.has("INTO"):
		return s, errors.New("a query only reads, so it cannot have INTO; use execute")
	case slices.Contains(sessionWords, verb):
		return s, fmt.Errorf("%s would have no effect, as each action has a session of its own", verb)
	}
	return s, nil
}

func (s statement) verb() string {
	for _, t := range s.tokens {
		if t.text != "(" {
			return t.text
		}
	}
	return ""
}

// countsRows is false for a statement that reports no rows whatever it does, such as CREATE TABLE or CALL.
func (s statement) countsRows() bool {
	if s.verb() == "SELECT" {
		return !s.has("INTO")
	}
	return slices.Contains([]string{"INSERT", "UPDATE", "DELETE", "REPLACE", "MERGE", "WITH", "COPY", "LOAD"}, s.verb())
}

func (s statement) has(text string) bool {
	return slices.ContainsFunc(s.tokens, func(t token) bool { return t.text == text })
}

// withPlaceholders returns the text, with what placeholder makes of each value's number and neighbours.
func (s statement) withPlaceholders(placeholder func(n int, before, after []token) string) string {
	var text strings.Builder
	var n, from int
	for i, t := range s.tokens {
		if t.text != slot {
			continue
		}
		text.WriteString(s.text[from:t.offset])
		text.WriteString(placeholder(n, s.tokens[:i], s.tokens[i+1:]))
		from = t.offset + len(slot)
		n++
	}
	return text.String() + s.text[from:]
}

func (d dialect) split(text string) ([]token, error) {
	var tokens []token
	for offset := 0; offset < len(text); {
		rest := text[offset:]
		if err := d.refuse(rest); err != nil {
			return nil, err
		}
		comment := d.commentLength(rest)
		length := comment
		if comment == 0 {
			length = d.tokenLength(rest)
		}
		if length < 0 {
			return nil, fmt.Errorf("the quote or comment at %.20q is not closed", strings.ReplaceAll(rest, slot, "…"))
		}
		found := rest[:length]
		if found != slot && strings.Contains(found, slot) {
			return nil, fmt.Errorf("a value is bound, so it cannot stand inside a quote or a comment, as in %s; write it with no quotes", strings.ReplaceAll(found, slot, "…"))
		}
		if comment == 0 && strings.TrimSpace(found) != "" {
			tokens = append(tokens, token{strings.ToUpper(found), offset})
		}
		offset += length
	}
	return tokens, checkSlotsStandAlone(tokens)
}

// checkSlotsStandAlone refuses a name that is part text and part value. With a digit after it, $1 would be another placeholder.
func checkSlotsStandAlone(tokens []token) error {
	for i := 1; i < len(tokens); i++ {
		left := tokens[i-1]
		right := tokens[i]
		touch := left.offset+len(left.text) == right.offset
		if touch && (left.text == slot && word.MatchString(right.text) || right.text == slot && word.MatchString(left.text)) {
			return errors.New("a value is bound, so it cannot be a part of a name or a number")
		}
	}
	return nil
}

func (d dialect) refuse(rest string) error {
	if d == mySQL && rest[0] == '?' || d == postgreSQL && numbered.MatchString(rest) {
		return errors.New("write the value itself, such as <name> or ${session.id}, in the place of a placeholder")
	}
	if d == mySQL && (strings.HasPrefix(rest, "/*!") || strings.HasPrefix(rest, "/*M!")) {
		return errors.New("MySQL runs what stands in /*! … */; write it with no comment around it")
	}
	return nil
}

// commentLength is 0 if rest starts with no comment, and -1 if that has no end.
func (d dialect) commentLength(rest string) int {
	if d == postgreSQL && strings.HasPrefix(rest, "--") || d == mySQL && mySQLLine.MatchString(rest) {
		line, _, _ := strings.Cut(rest, "\n")
		return len(line)
	}
	if !strings.HasPrefix(rest, "/*") {
		return 0
	}
	depth := 1
	for i := 2; i < len(rest); i++ {
		if strings.HasPrefix(rest[i:], "*/") {
			depth--
			i++
		} else if d == postgreSQL && strings.HasPrefix(rest[i:], "/*") {
			depth++
			i++
		}
		if depth == 0 {
			return i + 1
		}
	}
	return -1
}

// tokenLength is -1 for a quote that has no end.
func (d dialect) tokenLength(rest string) int {
	switch {
	case rest[0] == '\'' || rest[0] == '"':
		return quoteLength(rest, 0, d == mySQL)
	case d == mySQL && rest[0] == '`':
		return quoteLength(rest, 0, false)
	case d == postgreSQL && (strings.HasPrefix(rest, "E'") || strings.HasPrefix(rest, "e'")):
		return quoteLength(rest, 1, true)
	case d == postgreSQL && dollarQuote.MatchString(rest):
		tag := dollarQuote.FindString(rest)
		body, _, closed := strings.Cut(rest[len(tag):], tag)
		if !closed {
			return -1
		}
		return len(body) + 2*len(tag)
	}
	return max(1, len(word.FindString(rest)))
}

func quoteLength(rest string, opening int, backslashEscapes bool) int {
	quote := rest[opening]
	for i := opening + 1; i < len(rest); i++ {
		doubled := rest[i] == quote && i+1 < len(rest) && rest[i+1] == quote
		if doubled || backslashEscapes && rest[i] == '\\' && !strings.HasPrefix(rest[i+1:], slot) {
			i++
		} else if rest[i] == quote {
			return i + 1
		}
	}
	return -1
}
