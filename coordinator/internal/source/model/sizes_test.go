package model_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/model"
	"github.com/stepmesh/stepmesh/internal/testbed"
)

func generate(t testing.TB, uri, source string, strength int) *model.Suite {
	t.Helper()
	m, err := model.Parse(uri, source)
	require.NoError(t, err, source)
	suite, err := m.Generate(strength, nil)
	require.NoError(t, err, source)
	return suite
}

func published(t testing.TB, name string) string {
	source, err := os.ReadFile(testbed.Cases(t, "models", name)[0])
	require.NoError(t, err)
	return string(source)
}

type target struct {
	name        string
	constraints int
	// most is the size to reach, and pairs the published number of valid ones.
	most, pairs int
	quick       bool
}

var targets = []target{
	{name: "3^4", most: 9, quick: true},
	{name: "3^13", most: 15, quick: true},
	{name: "4^15 3^17 2^29", most: 30},
	{name: "4 3^39 2^35", most: 21},
	{name: "2^100", most: 10, quick: true},
	{name: "10^20", most: 200},
	{name: "spins.pict", most: 19, pairs: 979, quick: true},
	{name: "bugzilla.pict", most: 16, pairs: 5818, quick: true},
	{name: "6^5 5^5 4^10 3^40 2^140", constraints: 100, most: 60},
	{name: "5^40 4^40 3^60 2^60", constraints: 300, most: 100},
}

func (g target) source(t testing.TB) string {
	if strings.HasSuffix(g.name, ".pict") {
		return published(t, g.name)
	}
	return shaped(g.name).constrained(1, g.constraints).String()
}

func (g target) verify(t testing.TB, suite *model.Suite) {
	pairs := readBenchmark(g.source(t)).verify(t, suite, 2)
	assert.Equal(t, pairs, suite.Combinations)
	assert.LessOrEqual(t, len(suite.Tests), g.most)
	if g.pairs > 0 {
		assert.Equal(t, g.pairs, pairs)
	}
}

func TestPairwiseSuitesAreCompleteAndSmall(t *testing.T) {
	for _, g := range targets {
		if g.quick {
			t.Run(g.name, func(t *testing.T) {
				t.Parallel()
				g.verify(t, generate(t, "m.pict", g.source(t), 0))
			})
		}
	}
}

func BenchmarkPairwise(b *testing.B) {
	for _, g := range targets {
		b.Run(g.name, func(b *testing.B) {
			source := g.source(b)
			var suite *model.Suite
			for b.Loop() {
				suite = generate(b, "m.pict", source, 0)
			}
			b.ReportMetric(float64(len(suite.Tests)), "tests")
			b.ReportMetric(float64(suite.AtLeast), "bound")
			g.verify(b, suite)
		})
	}
}
