package cores_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/internal/cores"
)

func TestEachNumberIsDoneOnce(t *testing.T) {
	done := make([]int, 1000)
	cores.Each(len(done), func(i int) bool {
		done[i]++
		return true
	})
	assert.Equal(t, slices.Repeat([]int{1}, 1000), done)
}

func TestAPanicReachesTheCaller(t *testing.T) {
	assert.Panics(t, func() { cores.Each(3, func(int) bool { panic("jammed") }) })
}
