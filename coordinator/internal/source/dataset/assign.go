package dataset

import "slices"

// Assign gives each role one of its candidates, and no two the same. It succeeds whenever that can be done.
// A role gets its first free candidate, unless a later role needs that.
func Assign[K comparable](candidates [][]K) (chosen []K, ok bool) {
	chosen, rivals := assign(candidates)
	return chosen, rivals == nil
}

// assign fails with some roles, in order, that have one candidate too few between them.
func assign[K comparable](candidates [][]K) (chosen []K, rivals []int) {
	a := assignment[K]{candidates: candidates, chosen: make([]K, len(candidates)), holder: map[K]int{}}
	for role := range candidates {
		tried := map[K]bool{}
		if a.place(role, tried) {
			continue
		}
		rivals = []int{role}
		for key := range tried {
			rivals = append(rivals, a.holder[key])
		}
		slices.Sort(rivals)
		return nil, rivals
	}
	return a.chosen, nil
}

type assignment[K comparable] struct {
	candidates [][]K
	chosen     []K
	holder     map[K]int
}

// place finds a candidate for a role, and moves other roles if it must. It notes each candidate that it tries to free.
func (a *assignment[K]) place(role int, tried map[K]bool) bool {
	for _, key := range a.candidates[role] {
		if _, taken := a.holder[key]; !taken {
			a.give(role, key)
			return true
		}
	}
	for _, key := range a.candidates[role] {
		if tried[key] {
			continue
		}
		tried[key] = true
		if a.place(a.holder[key], tried) {
			a.give(role, key)
			return true
		}
	}
	return false
}

func (a *assignment[K]) give(role int, key K) {
	a.holder[key] = role
	a.chosen[role] = key
}
