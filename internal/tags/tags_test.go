package tags_test

import (
	"os"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/tags"
	"github.com/stepmesh/stepmesh/internal/testbed"
)

func TestCucumbersTestData(t *testing.T) {
	for _, file := range testbed.Cases(t, "tag-expressions", "*.yml") {
		var rows []struct {
			Expression, Error string
			Formatted         *string
			Tests             []struct {
				Variables []string
				Result    bool
			}
		}
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		require.NoError(t, yaml.Unmarshal(text, &rows))
		require.NotEmpty(t, rows)
		for _, row := range rows {
			e, err := tags.Parse(row.Expression)
			if row.Error != "" {
				assert.EqualError(t, err, row.Error)
				continue
			}
			require.NoError(t, err)
			if row.Formatted != nil {
				assert.Equal(t, *row.Formatted, e.String())
			}
			for _, test := range row.Tests {
				assert.Equal(t, test.Result, e.Matches(test.Variables), "%s on %v", row.Expression, test.Variables)
			}
		}
	}
}

func TestNotBindsTighterThanAnd(t *testing.T) {
	e, err := tags.Parse("not @slow and not @manual")
	require.NoError(t, err)
	assert.False(t, e.Matches([]string{"@manual"}))
	assert.True(t, e.Matches([]string{"@fast"}))
}

func TestALongExpressionIsRefused(t *testing.T) {
	_, err := tags.Parse(strings.Repeat("(", 1<<20))
	assert.ErrorContains(t, err, "the limit is 8192")
}

func FuzzParse(f *testing.F) {
	for _, seed := range testbed.Mutations(2000, "@a and not (@b or @c)", `x\(1\) or y\\`, "not not a", "((a)") {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		e, err := tags.Parse(source)
		if err != nil || len(source) > 1000 {
			return
		}
		again, err := tags.Parse(e.String())
		require.NoError(t, err)
		assert.Equal(t, e, again)
	})
}
