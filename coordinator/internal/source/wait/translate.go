package wait

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/number"
)

// A wait in another language is put into English word for word, and then read by the English rules.

// translation is a text whose start has been put into English.
type translation struct {
	text, english string
	// ends holds, for each byte of english, where in text the words that it came from end.
	ends []int
}

// untranslated is for a text that is in English as it stands.
func untranslated(text string) *translation { return &translation{text: text, english: text} }

// rest returns what has not been translated.
func (t *translation) rest() string {
	if len(t.ends) == 0 {
		return t.text
	}
	return t.text[t.ends[len(t.ends)-1]:]
}

// put translates the next n bytes.
func (t *translation) put(english string, n int) {
	end := len(t.text) - len(t.rest()) + n
	t.english += english
	for range len(english) {
		t.ends = append(t.ends, end)
	}
}

// written returns the author's own words for the first n bytes of english.
func (t *translation) written(n int) string {
	if n > len(t.ends) {
		return t.text[:len(t.text)-(len(t.english)-n)]
	}
	return t.text[:t.ends[n-1]]
}

// phrases finds one of some phrases at the start of a text.
type phrases struct {
	find    *regexp.Regexp
	english map[string]string
}

const wordEnd = `(?:[\s,]|$)`

func newPhrases(lists map[string]string) phrases {
	p := phrases{english: map[string]string{}}
	var all []string
	for english, list := range lists {
		for _, phrase := range split(list) {
			p.english[phrase] = english
			all = append(all, phrase)
		}
	}
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	for i, phrase := range all {
		all[i] = "(" + spelt(phrase) + ")"
		if !strings.HasSuffix(phrase, "'") {
			all[i] += wordEnd
		}
	}
	p.find = regexp.MustCompile(`(?i)^(?:` + strings.Join(all, "|") + `)`)
	return p
}

func split(list string) []string {
	if list == "" {
		return nil
	}
	return strings.Split(list, ", ")
}

// spelt returns a regular expression for a phrase, with either apostrophe, any number of spaces, and accents as characters of their own.
func spelt(phrase string) string {
	forms := slices.Compact([]string{regexp.QuoteMeta(phrase), regexp.QuoteMeta(norm.NFD.String(phrase))})
	return "(?:" + strings.NewReplacer("'", "['’]", " ", `\s+`).Replace(strings.Join(forms, "|")) + ")"
}

// anyOf returns a regular expression for the phrases of a list. For an empty list it matches nothing.
func anyOf(list string) string {
	all := []string{`[^\s\S]`}
	for _, phrase := range split(list) {
		all = append(all, spelt(phrase))
	}
	return `(?:` + strings.Join(all, "|") + `)`
}

// translate puts the phrase that comes next into English, and returns that, or "" if it knows none.
func (p phrases) translate(t *translation) string {
	found := p.find.FindStringSubmatch(t.rest())
	if found == nil {
		return ""
	}
	written := strings.Join(found[1:], "")
	phrase := strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(written, "’", "'"))), " ")
	english := p.english[norm.NFC.String(phrase)]
	if english == "" {
		return ""
	}
	if strings.HasSuffix(phrase, "'") {
		t.put(english+" ", len(written))
	} else {
		t.put(english, len(written))
	}
	return english
}

// language is a table of words, made ready for use.
type language struct {
	words
	openers, lengths, namedTimes phrases
	// Each form of a time of day captures all of itself, and then its hour, minute and second.
	clocks []*regexp.Regexp
	shift  *regexp.Regexp
	// day allows a short word before it, as in "am Montag".
	day *regexp.Regexp
}

var languages = sync.OnceValue(func() []*language {
	var all []*language
	for _, table := range tables {
		all = append(all, newLanguage(table))
	}
	return all
})

func newLanguage(w words) *language {
	l := &language{
		words:      w,
		openers:    newPhrases(map[string]string{"after": w.after + ", after", "within": w.within + ", within", "at": w.at + ", at"}),
		lengths:    newPhrases(w.length),
		namedTimes: newPhrases(map[string]string{"noon": w.noon, "midnight": w.midnight}),
		shift:      regexp.MustCompile(`(?i)^\s+` + anyOf(w.shifts) + wordEnd),
		day:        regexp.MustCompile(`(?i)^(?:\pL{1,3}\s+)?` + anyOf(w.days) + wordEnd),
	}
	before := anyOf(w.beforeHour) + `\s+`
	after := `\s*` + anyOf(w.afterHour)
	forms := []string{
		`(\d\d?)[:.](\d\d)(?::(\d\d))?` + after,
		`(\d\d?)` + after + `(?:\s*(\d\d)(?:\s*min)?)?()`,
		before + `(\d\d?)(?:[:.,](\d\d)(?::(\d\d))?)?`,
		`(\d\d?):(\d\d)(?::(\d\d))?`,
	}
	if w.dottedClock {
		forms = append(forms, `(\d\d?)\.(\d\d)()`)
	}
	for _, form := range forms {
		l.clocks = append(l.clocks, regexp.MustCompile(`(?i)^(`+form+`)`+wordEnd))
	}
	return l
}

// translate returns nil if the text does not start with a word that opens a wait.
func (l *language) translate(text string) (*translation, error) {
	t := &translation{text: text}
	opener := l.openers.translate(t)
	if opener == "" {
		return nil, nil
	}
	if opener == "at" {
		if err := l.translateClock(t); err != nil {
			return nil, err
		}
	} else {
		l.translateLength(t)
	}
	t.english += t.rest()
	return t, nil
}

func (l *language) translateClock(t *translation) error {
	spaces := len(t.rest()) - len(strings.TrimLeft(t.rest(), " "))
	t.put(t.rest()[:spaces], spaces)
	if l.namedTimes.translate(t) == "" && !l.translateDigits(t) {
		return nil
	}
	if shift := l.shift.FindString(t.rest()); shift != "" {
		phrase := strings.TrimRight(t.written(len(t.english))+shift, " ,")
		return fmt.Errorf("cannot wait %q: write the time on the 24-hour clock, such as 18:30, and a zone by its name, such as Europe/Amsterdam", phrase)
	}
	return nil
}

func (l *language) translateDigits(t *translation) bool {
	for _, form := range l.clocks {
		if found := form.FindStringSubmatch(t.rest()); found != nil {
			t.put(found[2]+":"+cmp.Or(found[3], "00")+":"+cmp.Or(found[4], "00"), len(found[1]))
			return true
		}
	}
	return false
}

var (
	// compact is a length such as 1h30m, which is the same in every language.
	compact         = regexp.MustCompile(`(?i)^((?:\d+(?:ms|[smhdw]))+)` + wordEnd)
	hoursAndMinutes = regexp.MustCompile(`(?i)^((\d+) ?[hu] ?([0-5]\d)(?: ?min)?)` + wordEnd)
	piece           = regexp.MustCompile(`(?s)^(?:\d+(?:[.,]\d+)*|[\pL\pM'’-]+|.)`)
)

// maxLength is far more bytes than a wait has, and spares the translation of a long step.
const maxLength = 300

func (l *language) translateLength(t *translation) {
	for t.rest() != "" && len(t.english) < maxLength {
		rest := t.rest()
		if found := hoursAndMinutes.FindStringSubmatch(rest); found != nil && !l.startsWithUnit(rest[len(found[1]):]) {
			t.put(found[2]+"h"+found[3]+"m", len(found[1]))
			continue
		}
		if found := compact.FindStringSubmatch(rest); found != nil {
			t.put(found[1], len(found[1]))
			continue
		}
		if l.lengths.translate(t) != "" {
			continue
		}
		next := piece.FindString(rest)
		if numbers := number.Find(next); numbers != nil {
			t.put(numbers[0].Plain, len(next))
		} else {
			t.put(next, len(next))
		}
	}
}

func (l *language) startsWithUnit(text string) bool {
	text = strings.TrimLeft(text, " ")
	return unitFirst.MatchString(text) || unitFirst.MatchString(l.lengths.translate(&translation{text: text}))
}

var unitFirst = regexp.MustCompile(`(?i)^` + clockUnits + `\b`)
