package plan

import (
	"slices"
	"strings"
)

// Locks is what a scenario keeps to itself, as its tags in one spelling and order. Most have none.
type Locks string

// Exclusive is the whole environment.
const Exclusive Locks = "@exclusive"

const lockTag = "@lock:"

// LocksOf reads @lock:NAME and @exclusive, in any letter case.
func LocksOf(tags []string) Locks {
	var locks []string
	for _, tag := range tags {
		tag = strings.ToLower(tag)
		if Locks(tag) == Exclusive {
			return Exclusive
		}
		if names, ok := strings.CutPrefix(tag, lockTag); ok {
			for name := range strings.SplitSeq(names, ",") {
				locks = append(locks, lockTag+name)
			}
		}
	}
	slices.Sort(locks)
	return Locks(strings.Join(slices.Compact(locks), " "))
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
