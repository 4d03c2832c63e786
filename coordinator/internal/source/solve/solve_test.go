package solve

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func allRows(sizes []int) []Row {
	rows := []Row{nil}
	for _, size := range sizes {
		var longer []Row
		for _, row := range rows {
			for value := range size {
				longer = append(longer, append(slices.Clone(row), value))
			}
		}
		rows = longer
	}
	return rows
}

// The rules are so dense that many questions take conflicts, and what is learnt from one serves the next.
func TestASpaceFindsARowExactlyWhenThereIsOne(t *testing.T) {
	sizes := []int{2, 3, 2, 1, 4, 2, 2, 3, 2}
	rows := allRows(sizes)
	conflicts := 0
	answers := map[bool]int{}
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		cell := func() *Formula {
			column := random.IntN(len(sizes))
			return Is(column, sizes[column], random.IntN(sizes[column]))
		}
		var rules []*Formula
		for range 10 + random.IntN(30) {
			rules = append(rules, Or(Not(cell()), Not(cell()), And(cell(), Not(cell())), cell()))
		}
		s := NewSpace(sizes, rules)
		valid := slices.DeleteFunc(slices.Clone(rows), func(row Row) bool { return !allHold(rules, row) })
		for range 40 {
			question := And(Or(cell(), And(cell(), cell())), Not(And(cell(), cell())))
			row := s.Find(question)
			require.Equal(t, slices.ContainsFunc(valid, question.Holds), row != nil, "seed %d", seed)
			require.True(t, row == nil || question.Holds(row) && allHold(rules, row), "seed %d", seed)
			answers[row != nil]++
		}
		conflicts += s.conflicts
	}
	assert.Greater(t, min(conflicts, answers[true], answers[false]), 300)
}

func TestPastTheLimitOfWorkAProblemIsRefused(t *testing.T) {
	s := NewSpace([]int{3, 3, 3}, []*Formula{Or(Is(0, 3, 1), Is(1, 3, 1))})
	s.work = maxWork
	_, err := s.Cover(Problem{Strength: 2, Combined: 3})
	assert.ErrorIs(t, err, ErrTooHard)
}

func TestAnOrthogonalArrayHasEachCombinationOnce(t *testing.T) {
	for _, order := range []int{3, 4, 5, 7, 8, 9} {
		for _, strength := range []int{2, 3} {
			rows := construct(slices.Repeat([]int{order}, order+1), strength)
			for set := range subsets(order+1, strength) {
				seen := map[[3]int]bool{}
				for _, row := range rows {
					seen[[3]int{row[set[0]], row[set[1]], row[set[strength-1]]}] = true
				}
				require.Len(t, seen, map[int]int{2: order * order, 3: order * order * order}[strength], fmt.Sprint(order, set))
				require.Len(t, rows, len(seen))
			}
		}
	}
}

func TestBlameFindsTheSmallestSetThatFails(t *testing.T) {
	fails := func(set []int) bool {
		has := func(wanted ...int) bool {
			return !slices.ContainsFunc(wanted, func(i int) bool { return !slices.Contains(set, i) })
		}
		return has(0, 3) || has(5, 6, 7)
	}
	assert.Equal(t, []int{0, 3}, Blame(8, 100, fails))
	assert.Equal(t, []int{5, 6, 7}, Blame(8, 0, fails))
}
