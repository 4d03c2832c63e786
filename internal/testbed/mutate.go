package testbed

import (
	"math/rand/v2"
	"slices"
)

// Mutations returns the seeds and n texts made from them by cutting, repeating and
// splicing, the same ones each time. As a fuzz test's corpus they give every test
// run a short fuzz that is never flaky.
func Mutations(n int, seeds ...string) []string {
	random := rand.New(rand.NewPCG(1, 2))
	stretch := func(text string) (int, int) {
		start := random.IntN(len(text) + 1)
		return start, min(len(text), start+random.IntN(6))
	}
	all := slices.Clone(seeds)
	for range n {
		text := seeds[random.IntN(len(seeds))]
		donor := seeds[random.IntN(len(seeds))]
		for range 1 + random.IntN(3) {
			start, end := stretch(text)
			from, to := stretch(donor)
			text = text[:start] + donor[from:to] + text[end:]
		}
		all = append(all, text)
	}
	return all
}
