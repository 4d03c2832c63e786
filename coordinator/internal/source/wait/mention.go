package wait

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/stepmesh/stepmesh/internal/spelling"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Mention is some words of a text that speak of the calendar, and are not read as a wait.
type Mention struct {
	// Start and End are in bytes.
	Start, End int
	// Hint says what to write.
	Hint string
}

const (
	workingDaysHint = `Working days are a wait only in front of the step, as in "after 2 working days" or "within 1 working day".`
	dayHint         = `"at" waits for the next such time, and takes no day. To reach that day, put a step with a wait such as "after 1 working day" before it.`
	// maxMentionWords is that of "end of the business day".
	maxMentionWords = 5
)

var (
	quotation  = regexp.MustCompile(`"[^"]*"|\B'[^']*'\B`)
	spacedWord = regexp.MustCompile(`[^\s\p{Z},'’]+`)
	// customaryMoment is for words that are joined, with no "the".
	customaryMoment = regexp.MustCompile(`^(?:(?:start|beginning|opening|end|close)of(?:business|play|(?:business|working)?day|week|month|quarter|year)|` +
		`(?:day|week|month|quarter|year)(?:start|end)|cutoff|[bs]od|cob|eo[bdmqwy])$`)
	deadlineWord = regexp.MustCompile(`(?i)^(?:by|before|until|till|on)\s`)
	englishDay   = regexp.MustCompile(`(?i)^(?:(?:on|of|in|the|this|next|following|` + amounts + `)\s+){0,4}` +
		`(?:today|tonight|tomorrow|(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:next|following|in ` + amounts + `) (?:day|week|month)s?|(?:day|week)s? (?:later|after))` + wordEnd)

	// workingDayWords holds the words for working days in every language, joined.
	workingDayWords = sync.OnceValue(func() []string {
		var all []string
		for _, unit := range slices.Concat(englishWorkingDays, []string{"trading days", "weekdays"}) {
			all = append(all, joined(unit), joined(strings.TrimSuffix(unit, "s")))
		}
		for _, table := range tables {
			for _, unit := range split(table.length["working days"]) {
				all = append(all, joined(unit))
			}
		}
		return all
	})
)

// joined keeps only letters and digits, so that "End of day" and "end-of-day" are the same.
func joined(text string) string {
	return strings.Join(nameParts.FindAllString(canonical(text), -1), "")
}

// Mentioned returns the first words of a step that name a moment or working days, or that give a day to a time, or nil.
// The step follows the wait w, which may be nil. What is between quotes is data.
func (c Clock) Mentioned(w *recordv1.Wait, text, code string) *Mention {
	l := languageOf(code)
	if day := l.leadingDay(text); day != "" {
		following, _, _ := Split(strings.TrimLeft(text[len(day):], " "), code)
		if w.GetAt() != nil || w.GetAtMoment() != "" || following.GetAt() != nil {
			return &Mention{End: len(strings.TrimRight(day, " ,")), Hint: dayHint}
		}
	}
	opener, _ := l.cutOpener(text)
	timed := opener != "" || deadlineWord.MatchString(text)
	text = quotation.ReplaceAllStringFunc(text, func(data string) string { return strings.Repeat(`"`, len(data)) })
	places := spacedWord.FindAllStringIndex(text[:min(len(text), maxLength)], -1)
	var words []string
	for _, place := range places {
		words = append(words, joined(text[place[0]:place[1]]))
	}
	for i, place := range places {
		if words[i] == "" || words[i] == "the" {
			continue
		}
		size, hint := c.mentionAt(words[i:], timed)
		if size > 0 && !describesThing(words, i, size) {
			return &Mention{Start: place[0], End: places[i+size-1][1], Hint: hint}
		}
	}
	return nil
}

func (l *language) leadingDay(text string) string {
	if day := englishDay.FindString(text); day != "" || l.day == nil {
		return day
	}
	return l.day.FindString(text)
}

// describesThing is true of "the end-of-day batch", and not of "the working day after".
func describesThing(words []string, i, size int) bool {
	return i == 1 && words[0] == "the" && i+size < len(words) && !slices.Contains([]string{"after", "before", "following"}, words[i+size])
}

// mentionAt counts the first words that are a mention. A moment that the calendar lacks counts only in a text that starts as a time does.
func (c Clock) mentionAt(words []string, timed bool) (size int, hint string) {
	if len(words) > 1 && countWord.MatchString(words[0]) {
		if words[1] == "wd" || words[1] == "bd" {
			return 2, workingDaysHint
		}
		if size, hint := c.namedAt(words[1:], false); hint == workingDaysHint {
			return size + 1, hint
		}
	}
	return c.namedAt(words, timed)
}

func (c Clock) namedAt(words []string, timed bool) (size int, hint string) {
	moments := c.moments()
	var letters strings.Builder
	for i, word := range words[:min(len(words), maxMentionWords)] {
		if word == "the" {
			continue
		}
		letters.WriteString(word)
		phrase := letters.String()
		spells := func(name string) bool { return nearlySpells(phrase, name) }
		if found := slices.IndexFunc(moments, func(name string) bool { return spells(separators.Replace(name)) }); found >= 0 {
			return i + 1, MomentHint(moments[found])
		}
		if slices.ContainsFunc(workingDayWords(), spells) {
			return i + 1, workingDaysHint
		}
		if timed && customaryMoment.MatchString(phrase) {
			return i + 1, `To wait for a moment, start the step with "at" and its name in the calendar, as in "at end-of-day".`
		}
	}
	return 0, ""
}

var separators = strings.NewReplacer("-", "", "_", "")

// nearlySpells allows a slip only in a long name, as it is asked about any word of a step.
func nearlySpells(phrase, name string) bool {
	if len(name) < 8 || max(len(phrase)-len(name), len(name)-len(phrase)) > 1 || phrase[0] != name[0] {
		return phrase == name
	}
	return spelling.Slip(phrase, name)
}

// MomentHint says how to wait for a moment.
func MomentHint(name string) string {
	return fmt.Sprintf(`To wait for the calendar's moment, start the step with "at %s".`, name)
}

// LooksLikeMoment judges the word of a wait from [SplitMoment] by its form.
// A capital in its last part makes it a place or a person, as in "à Saint-Denis", unless moments are called so.
func LooksLikeMoment(w *recordv1.Wait) bool {
	if customaryMoment.MatchString(joined(w.GetAtMoment())) {
		return true
	}
	if !strings.Contains(w.GetAtMoment(), "-") {
		return false
	}
	parts := nameParts.FindAllString(w.GetText(), -1)
	last := parts[len(parts)-1]
	// A number, as in "at Gate-7", has no letter case of its own.
	return !strings.ContainsFunc(strings.Join(parts[1:], ""), unicode.IsUpper) || last == strings.ToLower(last) && last != strings.ToUpper(last)
}
