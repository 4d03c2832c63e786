package solve

import "slices"

// Blame returns the fewest of n things that fail together. All of them must fail, and so must
// whatever holds a set that fails. None of those returned can be left out; and no smaller set
// fails, unless it would take more than the given tries to see that.
func Blame(n, tries int, fails func(set []int) bool) []int {
	set := make([]int, n)
	for i := range set {
		set[i] = i
	}
	for chunk := max(n/2, 1); chunk > 0; chunk /= 2 {
		for i := 0; i < len(set); {
			if rest := slices.Concat(set[:i], set[min(i+chunk, len(set)):]); fails(rest) {
				set = rest
			} else {
				i += chunk
			}
		}
	}
	for size := 1; size < len(set); size++ {
		for smaller := range subsets(n, size) {
			tries--
			if tries < 0 {
				return set
			}
			if fails(smaller) {
				return slices.Clone(smaller)
			}
		}
	}
	return set
}

// subsets yields each ascending choice of size numbers below n. It reuses the slice.
func subsets(n, size int) func(yield func([]int) bool) {
	return func(yield func([]int) bool) {
		set := make([]int, size)
		var from func(i, first int) bool
		from = func(i, first int) bool {
			if i == size {
				return yield(set)
			}
			for set[i] = first; set[i] <= n-size+i; set[i]++ {
				if !from(i+1, set[i]+1) {
					return false
				}
			}
			return true
		}
		from(0, 0)
	}
}
