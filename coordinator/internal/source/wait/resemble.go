package wait

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/stepmesh/stepmesh/internal/spelling"
)

var (
	englishOpener = regexp.MustCompile(`(?i)^(after|within|at)\s`)
	countWord     = regexp.MustCompile(`^` + counts + `$`)
	unitWord      = regexp.MustCompile(`^(?:` + clockUnits + `|` + calendarUnits + `)$`)
	englishUnits  = []string{"seconds", "minutes", "hours", "days", "weeks"}
	englishSpoken = []string{"half", "quarter"}
	englishHour   = []string{"o'clock", "o’clock", "am", "pm"}
)

// The most words that may stand before the amount, as in "after about 2 days", and after it, as in "after 2 more days".
const (
	maxBeforeAmount = 2
	maxBeforeUnit   = 1
)

// Resembles says whether a text that has no wait starts with one as people say it, such as "after 2 more days" or "om half zes".
func Resembles(text, code string) bool {
	l := languageOf(code)
	opener, rest := l.cutOpener(text)
	if opener == "" {
		return false
	}
	// A comma ends a wait.
	rest, _, _ = strings.Cut(rest, ", ")
	words := strings.Fields(strings.ToLower(rest[:min(len(rest), maxLength)]))
	if opener == "at" {
		return l.resemblesClock(words)
	}
	return l.resemblesLength(words)
}

// languageOf returns one with no words for English, and for any that has no waits of its own.
func languageOf(code string) *language {
	if i := slices.IndexFunc(languages(), func(l *language) bool { return l.code == code }); i >= 0 {
		return languages()[i]
	}
	return &language{}
}

func (l *language) cutOpener(text string) (opener, rest string) {
	if l.code != "" {
		t := &translation{text: text}
		opener = l.openers.translate(t)
		return opener, t.rest()
	}
	found := englishOpener.FindStringSubmatch(text)
	if found == nil {
		return "", text
	}
	return strings.ToLower(found[1]), text[len(found[0]):]
}

func (l *language) resemblesLength(words []string) bool {
	for i, amount := range words[:min(len(words), maxBeforeAmount+1)] {
		if !l.isAmount(amount) {
			continue
		}
		following := words[i+1:]
		if slices.ContainsFunc(following[:min(len(following), maxBeforeUnit+1)], l.isUnit) {
			return true
		}
		if len(following) > 0 && l.isMistypedUnit(following[0]) || l.nearWorkingDays(following) {
			return true
		}
	}
	return false
}

func (l *language) resemblesClock(words []string) bool {
	if len(words) < 2 {
		return false
	}
	if slices.Contains(englishSpoken, words[0]) || slices.Contains(split(l.spoken), words[0]) {
		return slices.ContainsFunc(words[1:min(len(words), 3)], l.isAmount)
	}
	return l.isAmount(words[0]) && (slices.Contains(englishHour, words[1]) || l.isHourWord(words[1]))
}

func (l *language) isAmount(word string) bool {
	return strings.ContainsFunc(word, unicode.IsNumber) || countWord.MatchString(word) || l.lengths.english[word] == "several"
}

func (l *language) isUnit(word string) bool {
	return unitWord.MatchString(word) || len(word) > 1 && unitWord.MatchString(l.lengths.english[word]) || l.isHourWord(word)
}

// isHourWord leaves out a single letter, which may be a word of its own.
func (l *language) isHourWord(word string) bool {
	return len(word) > 1 && slices.Contains(split(l.afterHour), word)
}

// isMistypedUnit asks for the right first letter, as "tours" and "ways" are no slips.
func (l *language) isMistypedUnit(word string) bool {
	units := slices.Clone(englishUnits)
	for _, unit := range englishUnits {
		units = append(units, split(l.length[unit])...)
	}
	return slices.ContainsFunc(units, func(unit string) bool {
		return len(unit) > 3 && len(word) > 3 && word[0] == unit[0] && spelling.Slip(word, unit)
	})
}
