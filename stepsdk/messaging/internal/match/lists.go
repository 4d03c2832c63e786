package match

import "fmt"

func anyItem(n node) node {
	return func(at place, actual any) verdict {
		list, ok := items(actual)
		// A path that finds nothing may be misspelt.
		if !ok || len(list) == 0 && is[found](actual) {
			return at.conclude(incomparable(actual), "a list", actual)
		}
		result := differs
		for _, item := range list {
			result = max(result, at.quiet().check(n, item))
			if result == holds {
				return holds
			}
		}
		at.report("no item fits, among " + count(len(list), "item"))
		showNearest(at, n, list, nil)
		return result
	}
}

func everyItem(n node) node {
	return func(at place, actual any) verdict {
		list, _ := items(actual)
		if len(list) == 0 {
			return at.conclude(undecided, "a list with items, for $every to check", actual)
		}
		result := holds
		for i, item := range list {
			result = min(result, at.item(i).check(n, item))
		}
		return result
	}
}

// showNearest reports how the item with the fewest differences differs, among the first that are not taken.
func showNearest(at place, n node, list []any, taken map[int]int) {
	const maxTried = 1000
	if at.mismatch == nil {
		return
	}
	best := -1
	fewest := 0
	for i, item := range list[:min(len(list), maxTried)] {
		if _, ok := taken[i]; ok {
			continue
		}
		trial := place{mismatch: &Mismatch{}, work: at.work}
		trial.check(n, item)
		if differences := len(trial.mismatch.Differences); best < 0 || differences < fewest {
			best = i
			fewest = differences
		}
	}
	if best >= 0 {
		at.item(best).check(n, list[best])
	}
}

// paired gives each expected item an actual one of its own, in any order. With whole, none may be left over.
func paired(expected []node, whole bool) node {
	shown := "a list of " + count(len(expected), "item")
	return func(at place, actual any) verdict {
		list, ok := items(actual)
		if !ok && !whole {
			return at.conclude(incomparable(actual), "a list or a text to look in", actual)
		}
		if !ok {
			return at.conclude(incomparable(actual), shown, actual)
		}
		if whole && len(list) != len(expected) {
			return at.conclude(differs, shown, list)
		}
		fits := candidates(at, expected, list)
		owners, left := assign(at, fits[holds])
		if len(left) == 0 {
			return holds
		}
		for n, i := range left {
			at.report(fmt.Sprintf("no item is left that fits the expected item %d, among %s", i+1, count(len(list), "item")))
			if n < maxDifferences {
				showNearest(at, expected[i], list, owners)
			}
		}
		for _, v := range []verdict{doubtful, undecided} {
			if _, left := assign(at, fits[v]); len(left) == 0 {
				return v
			}
		}
		return differs
	}
}

// candidates returns, for each verdict and each expected item, the positions that get at least that verdict.
// As many as there are expected items are enough, since the others cannot take them all.
func candidates(at place, expected []node, list []any) (fits [holds + 1][][]int32) {
	for v := range fits {
		fits[v] = make([][]int32, len(expected))
	}
	for i, n := range expected {
		for j := 0; j < len(list) && len(fits[holds][i]) < len(expected) && *at.work <= maxWork; j++ {
			result := at.quiet().check(n, list[j])
			for v := undecided; v <= result; v++ {
				if len(fits[v][i]) < len(expected) {
					fits[v][i] = append(fits[v][i], int32(j))
				}
			}
		}
	}
	return fits
}

// assign finds a largest matching by augmenting paths. It returns the owner of each position, and the items with none.
func assign(at place, fits [][]int32) (owners map[int]int, left []int) {
	owners = map[int]int{}
	var seat func(item int, tried map[int32]bool) bool
	seat = func(item int, tried map[int32]bool) bool {
		*at.work += len(fits[item])
		for _, position := range fits[item] {
			if _, taken := owners[int(position)]; !taken {
				owners[int(position)] = item
				return true
			}
		}
		for _, position := range fits[item] {
			if tried[position] || *at.work > maxWork {
				continue
			}
			tried[position] = true
			if seat(owners[int(position)], tried) {
				owners[int(position)] = item
				return true
			}
		}
		return false
	}
	for item := range fits {
		if !seat(item, map[int32]bool{}) {
			left = append(left, item)
		}
	}
	return owners, left
}
