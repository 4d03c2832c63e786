package gherkin

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	cucumber "github.com/cucumber/gherkin/go/v42"

	"github.com/stepmesh/stepmesh/internal/invisible"
	"github.com/stepmesh/stepmesh/internal/spelling"
)

// lookalike is one way to read a line of description as a step whose keyword is off.
type lookalike struct{ text, message string }

// listMark is what a word processor or a ticket puts in front of a line.
var listMark = regexp.MustCompile(`^(?:[-–—•·+>]|\(?\d+[.):]|\(?\pL\))[\s\pZ]*`)

// stepLabel numbers a line in words, as "Step 1:" does.
var stepLabel = regexp.MustCompile(`^\pL+[\s\pZ]*#?\d+[\s\pZ]*[-–—.):][\s\pZ]+`)

const noKeyword = "this is a step, and it has no keyword; add one, or reword the line if it is only description"

// lookalikes returns each such reading. Only the patterns can tell whether one was meant.
func lookalikes(line string, dialect *cucumber.Dialect) []lookalike {
	line = strings.Map(visible, line)
	mark := listMark.FindString(line)
	found := keywordLookalikes(mark, line[len(mark):], dialect)
	if label := stepLabel.FindString(line[len(mark):]); label != "" {
		mark += label
		found = append(found, keywordLookalikes(mark, line[len(mark):], dialect)...)
	}
	if mark != "" && mark != line {
		found = append(found, lookalike{line[len(mark):], noKeyword})
	}
	return found
}

// keywordLookalikes reads what follows a line's mark, if it has one.
func keywordLookalikes(mark, line string, dialect *cucumber.Dialect) []lookalike {
	var found []lookalike
	for _, keyword := range dialect.StepKeywords() {
		keyword = strings.TrimSpace(keyword)
		if keyword == "*" {
			continue
		}
		if typed, rest, ok := cutLookalike(line, keyword); ok {
			found = append(found, lookalike{rest, slip{typed: mark + typed, keyword: keyword}.message()})
		}
	}
	for _, foreign := range foreignKeywords() {
		if slices.Contains(dialect.StepKeywords(), foreign.keyword) {
			continue
		}
		if rest, ok := strings.CutPrefix(straightApostrophe.Replace(line), foreign.keyword); ok && rest != "" {
			message := fmt.Sprintf("%q is a keyword in %s, and this file is in %s; translate it, or reword the line if it is only description",
				strings.TrimSpace(foreign.keyword), foreign.language, dialect.Name)
			found = append(found, lookalike{strings.TrimFunc(rest, blank), message})
		}
	}
	return found
}

// visible drops a character that cannot be seen, unless it parts words.
func visible(r rune) rune {
	if invisible.Is(r) && !blank(r) {
		return -1
	}
	return r
}

var straightApostrophe = strings.NewReplacer("’", "'", "‘", "'", "ʼ", "'", "´", "'", "`", "'")

// cutLookalike parts a line whose start is a keyword but for a slip, its letter case, its apostrophe or the space after it.
func cutLookalike(line, keyword string) (typed, rest string, ok bool) {
	words := strings.FieldsFunc(line, blank)
	if n := strings.Count(keyword, " ") + 1; len(words) > n {
		typed = strings.Join(words[:n], " ")
		if resembles(straightApostrophe.Replace(strings.TrimRight(typed, ":,.")), keyword, words[n]) {
			return typed, strings.Join(words[n:], " "), true
		}
	}
	letters := []rune(line)
	n := utf8.RuneCountInString(keyword)
	if len(letters) <= n || n == 1 || !strings.EqualFold(straightApostrophe.Replace(string(letters[:n])), keyword) {
		return "", "", false
	}
	return words[0], strings.TrimLeft(string(letters[n:]), ":,. "), true
}

var (
	// articles are one slip from a keyword, and start many a line of prose. They are slips only in front of a word that cannot follow them.
	articles          = []string{"the", "an", "any"}
	neverAfterArticle = []string{"the", "a", "an", "i", "it", "we", "he", "she", "they", "there", "my"}
)

// shortestSlip keeps keywords such as "Et" from claiming every short word.
const shortestSlip = 3

func resembles(typed, keyword, next string) bool {
	if strings.EqualFold(typed, keyword) {
		return true
	}
	if slices.Contains(articles, strings.ToLower(typed)) && !slices.Contains(neverAfterArticle, strings.ToLower(next)) {
		return false
	}
	return utf8.RuneCountInString(keyword) >= shortestSlip && spelling.Slip(typed, keyword)
}

type foreignKeyword struct{ keyword, language string }

// languageCodes holds those of Gherkin's languages, with the most widely used first.
var languageCodes = strings.Fields(`en de fr es nl it pt af am amh an ar ast az be bg bm bs ca cs cy-GB da el eo et fa fi ga gj gl he hi hr ht hu id is
	ja jv ka kn ko lt lu lv mk-Cyrl mk-Latn ml mn mr ne no pa pl ro ru sk sl sr-Cyrl sr-Latn sv ta te th tr tt uk ur uz vi zh-CN zh-TW`)

// foreignKeywords returns the step keywords of all languages. It leaves out single Latin letters, such as the Polish "A" and "I".
var foreignKeywords = sync.OnceValue(func() []foreignKeyword {
	var all []foreignKeyword
	for _, code := range languageCodes {
		dialect := cucumber.DialectsBuiltin().GetDialect(code)
		for _, keyword := range dialect.StepKeywords() {
			known := slices.ContainsFunc(all, func(other foreignKeyword) bool { return other.keyword == keyword })
			if !known && len(strings.TrimSpace(keyword)) > 1 && keyword != "An " {
				all = append(all, foreignKeyword{keyword, dialect.Name})
			}
		}
	}
	return all
})
