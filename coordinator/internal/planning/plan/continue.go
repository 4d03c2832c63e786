package plan

import (
	"fmt"
	"slices"
	"strings"

	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// Failure is where a held scenario would go on. All that is past has passed.
type Failure struct {
	Position
	// Step has failed. It is the first that is ahead, unless "within" repeats others with it.
	Step *recordv1.Step
	// Locks are those that the scenario has.
	Locks Locks
	// Requests are those for which it has rows of test data.
	Requests []*recordv1.RowRequest
	// Earlier holds the scenario's failures that were continued before this one.
	Earlier []Failure
}

// Continue plans the rest of a held scenario from its text as it is today, which it expands.
// It refuses an edit that does not fit what the scenario has done, or what it has begun with.
func (p *Planner) Continue(at Failure, today *recordv1.Plan) (*recordv1.Continued, error) {
	faults := p.Expand(today)
	if err := p.checkPreferred(today); err != nil {
		return nil, err
	}
	e := newEdit(p, at, today)
	steps, err := e.stepsAhead()
	if err != nil {
		return nil, err
	}
	for _, fault := range faults {
		if slices.Contains(steps, fault.Step) {
			return nil, fmt.Errorf("%s: %w", StepPlace(today, fault.Step), fault.Err)
		}
	}
	if err := e.checkKept(); err != nil {
		return nil, err
	}
	if err := p.checkTags(at, today.GetTags()); err != nil {
		return nil, err
	}
	steps = p.withHooks(at, today.GetTags(), steps)
	if further := at.Locks.lacks(LocksOf(&recordv1.Plan{Tags: today.GetTags(), Steps: steps})); further != "" {
		return nil, fmt.Errorf("the scenario now needs %s, and has begun without it", further)
	}
	for _, request := range requestsIn(steps) {
		if !Covers(at.Requests, request) {
			return nil, fmt.Errorf("the scenario now needs another row of %s for %s, and has begun without it", request.GetSet(), request.GetRole())
		}
	}
	return &recordv1.Continued{Steps: steps, Edited: e.edited(), Key: today.GetKey(), Corrected: e.corrected}, nil
}

// PassedSteps counts the steps of the scenario, as they are written in it, that have passed.
func (at Failure) PassedSteps() int {
	passed := at.passed()
	return len(slices.DeleteFunc(at.written(), func(w written) bool { return !passed[w.last()] }))
}

// lacks returns one of some locks that these do not cover, or "".
func (l Locks) lacks(needed Locks) string {
	if l == Exclusive {
		return ""
	}
	for lock := range strings.FieldsSeq(string(needed)) {
		if !slices.Contains(strings.Fields(string(l)), lock) {
			return lock
		}
	}
	return ""
}

// settled returns what no edit changes: the steps that have passed, and all hooks.
func (at Failure) settled() []*recordv1.Step {
	hooksAhead := slices.DeleteFunc(slices.Clone(at.Ahead), func(step *recordv1.Step) bool { return !IsHook(step) })
	return slices.Concat(at.Past, hooksAhead)
}

// withHooks puts the hooks that are still to run around some steps, with those of the teams that the steps bring in.
func (p *Planner) withHooks(at Failure, tags []string, steps []*recordv1.Step) []*recordv1.Step {
	joining := p.joining(at.settled(), steps)
	var before []*recordv1.Step
	after := hooks(joining, stepv1.HookKind_HOOK_KIND_AFTER_SCENARIO, tags)
	for _, step := range at.Ahead {
		if IsCleanUp(step) {
			after = append(after, step)
		} else if IsHook(step) {
			before = append(before, step)
		}
	}
	return slices.Concat(before, hooks(joining, stepv1.HookKind_HOOK_KIND_BEFORE_SCENARIO, tags), steps, servicesFirst(after))
}

// checkTags refuses tags with which the scenario would have begun otherwise.
func (p *Planner) checkTags(at Failure, tags []string) error {
	for _, tag := range tags {
		if strings.HasPrefix(strings.ToLower(tag), needsTag) && !slices.Contains(at.Tags, tag) {
			return fmt.Errorf("the scenario now has %s, and has begun without it", tag)
		}
	}
	for _, team := range Teams(at.settled()) {
		for _, m := range p.catalog.Team(team).Manifests {
			if slices.ContainsFunc(m.GetHooks(), func(h *stepv1.Hook) bool { return at.retags(team, h, tags) }) {
				return fmt.Errorf("the scenario's tags now pick other hooks of team %s than those that it has begun with", team)
			}
		}
	}
	return nil
}

// retags says whether new tags would give the attempt a hook that it lacks, or take one away.
func (at Failure) retags(team string, h *stepv1.Hook, tags []string) bool {
	if h.GetKind() != stepv1.HookKind_HOOK_KIND_BEFORE_SCENARIO && h.GetKind() != stepv1.HookKind_HOOK_KIND_AFTER_SCENARIO {
		return false
	}
	wanted := applies(h, h.GetKind(), tags)
	if wanted == applies(h, h.GetKind(), at.Tags) {
		return false
	}
	planned := slices.ContainsFunc(slices.Concat(at.Past, at.Ahead), func(step *recordv1.Step) bool {
		return IsHook(step) && Owner(step).GetTeam() == team && Owner(step).GetDefinitionId() == h.GetId()
	})
	return wanted != planned
}
