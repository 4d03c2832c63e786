package tracecheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/internal/duration"
)

// Verdict is what a check comes to if no further span arrives.
type Verdict struct {
	Holds bool
	// Final says that it holds whatever else arrives, so the trace need not be quiet.
	Final bool
	// Awaits says that a span is known to be on its way, and may yet make it hold.
	Awaits bool
	// Message says why it does not hold, and shows the nearest spans.
	Message string
}

// Judge says whether a check holds.
func Judge(check builtin.Check, e Evidence) Verdict {
	j := judge{Check: check, Evidence: e, trace: newTrace(e)}
	p := j.trace.pick(check.Spans)
	switch check.Kind {
	case builtin.AtLeast:
		return j.atLeast(p)
	case builtin.TakeAtMost:
		return j.takeAtMost(p)
	case builtin.Before:
		return j.before(p, j.trace.pick(check.Later))
	default:
		return j.count(p)
	}
}

type judge struct {
	builtin.Check
	Evidence
	trace *trace
}

func (j judge) atLeast(p *selection) Verdict {
	if len(p.matching) >= j.Count {
		return Verdict{Holds: true, Final: true}
	}
	return j.tooFew(p, fmt.Sprint("at least ", j.Count))
}

func (j judge) count(p *selection) Verdict {
	wanted := fmt.Sprint(j.Count)
	if j.Kind == builtin.AtMost {
		wanted = "at most " + wanted
	}
	switch {
	case len(p.matching) > j.Count:
		return Verdict{Message: p.counted(wanted) + p.show("They are:", p.matching)}
	case len(p.matching) < j.Count && j.Kind == builtin.Exactly:
		return j.tooFew(p, wanted)
	case len(p.matching)+len(p.doubtful) > j.Count:
		return j.inDoubt(p)
	}
	return j.unlessIncomplete(p)
}

func (j judge) takeAtMost(p *selection) Verdict {
	slow := slices.DeleteFunc(slices.Clone(p.matching), func(s *span) bool { return s.took() <= j.Limit })
	slices.SortStableFunc(slow, func(a, b *span) int { return cmp.Compare(b.took(), a.took()) })
	switch {
	case len(slow) > 0:
		headline := fmt.Sprintf("%d of %s took longer than %s", len(slow), p.noun(len(p.matching)), duration.Format(j.Limit))
		return Verdict{Message: headline + p.show("The slowest:", slow)}
	case p.matching == nil:
		return j.tooFew(p, "at least 1")
	case slices.ContainsFunc(p.doubtful, func(s *span) bool { return s.took() > j.Limit }):
		return j.inDoubt(p)
	}
	return j.unlessIncomplete(p)
}

func (j judge) before(first, second *selection) Verdict {
	for _, p := range []*selection{first, second} {
		if p.matching == nil {
			return j.tooFew(p, "at least 1")
		}
	}
	if message := disorder(first, second); message != "" {
		return Verdict{Message: message, Awaits: j.trace.orphan() != nil}
	}
	for _, p := range []*selection{first, second} {
		if p.doubtful != nil {
			return j.inDoubt(p)
		}
	}
	return j.unlessIncomplete(first, second)
}

func (j judge) tooFew(p *selection, wanted string) Verdict {
	lines := []string{p.counted(wanted)}
	for _, reason := range []string{j.silence(p), p.doubt, j.loss(), j.gap()} {
		if reason != "" {
			lines = append(lines, "Note that "+reason)
		}
	}
	return Verdict{Message: strings.Join(lines, "\n") + j.showNearest(p), Awaits: j.gap() != ""}
}

const cannotTell = "Stepmesh cannot tell: "

func (j judge) inDoubt(p *selection) Verdict {
	return j.unsure(p.doubt, p.show("The nearest spans:", p.doubtful))
}

// unsure is the verdict for a doubt that a span which is on its way may clear up.
func (j judge) unsure(doubt, spans string) Verdict {
	gap := j.gap()
	if gap == "" {
		return Verdict{Message: cannotTell + doubt + spans}
	}
	return Verdict{Message: cannotTell + doubt + "\nNote that " + gap + spans, Awaits: true}
}

// unlessIncomplete is the verdict on a check that holds for the spans that have come.
func (j judge) unlessIncomplete(picked ...*selection) Verdict {
	for _, p := range picked {
		if reason := j.loss(); reason != "" {
			return Verdict{Message: cannotTell + reason + j.showNearest(p)}
		}
		if reason := j.silence(p); reason != "" {
			return j.unsure(reason, j.showNearest(p))
		}
		for _, s := range slices.Concat(p.matching, p.doubtful) {
			if s.cut != "" {
				return Verdict{Message: cannotTell + "a span was cut: " + s.cut + p.show("It is:", []*span{s})}
			}
		}
	}
	if reason := j.gap(); reason != "" {
		return Verdict{Message: cannotTell + reason, Awaits: true}
	}
	return Verdict{Holds: true}
}

// silence says why there is no knowing whether a component's spans would come here, or is empty.
func (j judge) silence(p *selection) string {
	if p.scope != nil {
		return ""
	}
	if p.Component == "" {
		return "no component has sent a span for this scenario"
	}
	if j.HasSent && !j.trace.echoed[p.Component] {
		return ""
	}
	reason := fmt.Sprintf("no component called %s has sent a span to this run. Check its service.name, and that it sends its spans to Stepmesh", p.Component)
	if others := j.trace.components(); others != nil {
		reason += ". This trace has spans of " + oneLine(strings.Join(others, ", "))
	}
	return reason
}

func (j judge) loss() string {
	reason := cmp.Or(strings.Join(j.Lost, "; "), lostByFaults(j.Attempt))
	if reason == "" {
		return ""
	}
	return "spans may be missing: " + reason
}

// gap says which span is known to be still to come, or is empty.
func (j judge) gap() string {
	if orphan := j.trace.orphan(); orphan != nil {
		return fmt.Sprintf("the parent of the span %s has not come. It is still open, was dropped, or is sent elsewhere", orphan.title())
	}
	return unconsumedReason(j.trace.unconsumed(untracedMessages(j.Attempt)))
}
