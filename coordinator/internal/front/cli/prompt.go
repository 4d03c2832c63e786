package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// prompt takes the choices of a person at a terminal about the held scenarios of a run.
type prompt struct {
	console *console
	decide  func(context.Context, *recordv1.Scenario, decision) error

	mu sync.Mutex
	// held holds the holds that have been shown and have not been seen to end, by ordinal.
	held map[uint32]*recordv1.Scenario
}

// offer shows the choices for a scenario.
func (p *prompt) offer(s *recordv1.Scenario) {
	p.mu.Lock()
	defer p.mu.Unlock()
	ordinal := s.GetPlan().GetOrdinal()
	p.held[ordinal] = s
	p.console.muteStatus(true)
	again := fmt.Sprintf(`"continue %d"`, ordinal)
	if s.GetHold().GetUnsettled() {
		again = fmt.Sprintf(`"unsettled %d" once you have checked,`, ordinal)
	}
	p.console.note(fmt.Sprintf(`  Or here: type %s or "end %d", and Enter.`, again, ordinal))
}

// withdraw forgets a scenario's hold, unless that is a later one than upTo.
func (p *prompt) withdraw(ordinal, upTo uint32) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.held[ordinal].GetHold().GetNumber() <= upTo {
		delete(p.held, ordinal)
	}
	p.console.muteStatus(len(p.held) > 0)
}

// take acts on a line that has been typed.
func (p *prompt) take(ctx context.Context, line string) {
	words := strings.Fields(strings.ToLower(line))
	if len(words) == 0 {
		return
	}
	if err := p.answer(ctx, words); err != nil {
		p.console.note(err.Error())
	}
}

func (p *prompt) answer(ctx context.Context, words []string) error {
	d, known := map[string]decision{"continue": {}, "c": {}, "end": {end: true}, "e": {end: true}, "unsettled": {checked: true}}[words[0]]
	if !known || len(words) > 2 {
		return errors.New(`type "continue" or "end", and the number of a held scenario`)
	}
	s, err := p.named(words[1:])
	if err != nil {
		return err
	}
	if s.GetHold().GetUnsettled() && !d.end && !d.checked {
		return fmt.Errorf(`the step may have had its effect; check that by hand, and then type "unsettled %d"`, s.GetPlan().GetOrdinal())
	}
	if err := p.decide(ctx, s, d); err != nil {
		return err
	}
	p.withdraw(s.GetPlan().GetOrdinal(), s.GetHold().GetNumber())
	p.console.note(d.taken(s))
	return nil
}

// named needs no number while only one scenario is held.
func (p *prompt) named(number []string) (*recordv1.Scenario, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	ordinals := slices.Sorted(maps.Keys(p.held))
	switch {
	case len(ordinals) == 0:
		return nil, errors.New("no scenario is held now")
	case len(number) == 0 && len(ordinals) == 1:
		return p.held[ordinals[0]], nil
	case len(number) == 1:
		ordinal, err := strconv.ParseUint(number[0], 10, 32)
		if s := p.held[uint32(ordinal)]; err == nil && s != nil {
			return s, nil
		}
	}
	return nil, fmt.Errorf("add the number of a held scenario: one of %v", ordinals)
}
