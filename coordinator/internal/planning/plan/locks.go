package plan

import (
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Locks holds a scenario's lock tags, in one spelling and order. Most scenarios have none.
type Locks string

// Exclusive is the whole environment.
const Exclusive Locks = "@exclusive"

const lockTag = "@lock:"

// LocksOf returns those that a scenario takes before it begins. One that breaks a service has the whole environment.
func LocksOf(p *recordv1.Plan) Locks {
	if slices.ContainsFunc(p.GetSteps(), func(step *recordv1.Step) bool { return builtin.IsFault(Owner(step)) }) {
		return Exclusive
	}
	tags := slices.Clip(p.GetTags())
	for _, step := range p.GetSteps() {
		if name := Owner(step).GetLock(); name != "" {
			tags = append(tags, lockTag+name)
		}
	}
	return locksIn(tags)
}

// locksIn reads @lock:NAME and @exclusive, in any letter case.
func locksIn(tags []string) Locks {
	var locks []string
	for _, tag := range tags {
		tag = strings.ToLower(tag)
		if Locks(tag) == Exclusive {
			return Exclusive
		}
		if names, ok := strings.CutPrefix(tag, lockTag); ok {
			for _, name := range lockNames(names) {
				locks = append(locks, lockTag+name)
			}
		}
	}
	slices.Sort(locks)
	return Locks(strings.Join(slices.Compact(locks), " "))
}

func lockNames(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
}

// Conflict returns a lock that keeps two scenarios apart, or "".
func (l Locks) Conflict(other Locks) Locks {
	if l == Exclusive || other == Exclusive {
		return Exclusive
	}
	for own := range strings.FieldsSeq(string(l)) {
		for theirs := range strings.FieldsSeq(string(other)) {
			if own == theirs {
				return Locks(own)
			}
		}
	}
	return ""
}
