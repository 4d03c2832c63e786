package plan

import (
	"strings"
	"unicode"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// notSwallowing drops the patterns whose leading parameter would take words of the calendar, as the step would then run too early.
// The matches are of what follows the wait w, which may be nil. If it drops any, it also says what to write.
func (p *Planner) notSwallowing(matches []catalog.Match, w *recordv1.Wait, language string) (kept []catalog.Match, hint string, err error) {
	for _, m := range matches {
		mention := p.mentionIn(m, w, language)
		swallowed, err := swallows(m, mention, language)
		if err != nil {
			return nil, "", err
		}
		if swallowed {
			hint = mention.Hint
		} else {
			kept = append(kept, m)
		}
	}
	return kept, hint, nil
}

// mentionIn returns nil for a pattern that starts with a word of its own.
func (p *Planner) mentionIn(m catalog.Match, w *recordv1.Wait, language string) *wait.Mention {
	if opensWith(m, wait.Opener(m.Text)) {
		return nil
	}
	var clock wait.Clock
	if known := p.catalog.Clock(); known != nil {
		clock = *known
	}
	return clock.Mentioned(w, m.Text, language)
}

// swallows says whether a pattern matches just as well if its text begins after the mention, or has only its first word before that.
// So a parameter may be the mention and no more, as in "end-of-day is configured".
func swallows(m catalog.Match, mention *wait.Mention, language string) (bool, error) {
	if mention == nil || strings.Contains(strings.ToLower(m.GetSource()), strings.ToLower(m.Text[mention.Start:mention.End])) {
		return false, nil
	}
	rest := strings.TrimLeftFunc(m.Text[mention.End:], func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	fits, err := m.Fits(language, rest)
	before := strings.Fields(m.Text[:mention.Start])
	if fits || err != nil || len(before) == 0 {
		return fits, err
	}
	return m.Fits(language, before[0]+" "+rest)
}

// swallowHint says why a step that some pattern matches has no owner, or is empty.
func (p *Planner) swallowHint(w *recordv1.Wait, s sentence) string {
	matches, _, _ := p.match(s.text, s)
	_, hint, _ := p.notSwallowing(matches, w, s.language)
	return hint
}
