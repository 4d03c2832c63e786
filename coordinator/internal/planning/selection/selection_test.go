package selection_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const shop = `@shop
Feature: f
  @smoke
  Scenario: pay
    * it pays
  @smoke @slow
  Scenario: refund
    * money returns
  Scenario Outline: ship <n>
    # owed by: post
    * parcels leave
    Examples:
      | n |
      | 1 |
      | 2 |
`

func file(uri string, lines ...int) selection.File {
	return selection.File{URI: uri, Text: shop, Lines: lines}
}

func choose(t *testing.T, filter selection.Filter, files ...selection.File) *selection.Selection {
	t.Helper()
	chosen, err := selection.Select(files, filter)
	require.NoError(t, err)
	return chosen
}

func names(chosen *selection.Selection) (all []string) {
	for _, p := range chosen.Plans() {
		all = append(all, p.GetName())
	}
	return all
}

func TestFiltersAndLinesPickScenarios(t *testing.T) {
	for name, c := range map[string]struct {
		filter selection.Filter
		lines  []int
		want   []string
	}{
		"all":                {want: []string{"pay", "refund", "ship 1", "ship 2"}},
		"every tag must fit": {filter: selection.Filter{Tags: []string{"@shop and @smoke", "not @slow"}}, want: []string{"pay"}},
		"any name may fit":   {filter: selection.Filter{Names: []string{"^pay", "2$"}}, want: []string{"pay", "ship 2"}},
		"tag and name":       {filter: selection.Filter{Tags: []string{"@slow"}, Names: []string{"pay"}}},
		"reversed":           {filter: selection.Filter{Order: "reverse"}, want: []string{"ship 2", "ship 1", "refund", "pay"}},
		"an outline":         {lines: []int{9}, want: []string{"ship 1", "ship 2"}},
		"each once":          {lines: []int{15, 4, 4}, want: []string{"pay", "ship 2"}},
		"line and tag":       {filter: selection.Filter{Tags: []string{"@smoke"}}, lines: []int{4, 15}, want: []string{"pay"}},
	} {
		assert.Equal(t, c.want, names(choose(t, c.filter, file("a.feature", c.lines...))), name)
	}
}

func TestAMistakeInAFilterIsRefused(t *testing.T) {
	for want, filter := range map[string]selection.Filter{
		`"manual" in the tag expression is not a tag`: {Tags: []string{"not manual"}},
		`"@a,@b" in the tag expression is not a tag`:  {Tags: []string{"@a,@b"}},
		"--name takes a regular expression":           {Names: []string{"("}},
		`the order "random:x" is unknown`:             {Order: "random:x"},
		`not as "0/2"`:                                {Shard: "0/2"},
		`not as "3/2"`:                                {Shard: "3/2"},
		`not as "1"`:                                  {Shard: "1"},
		"a mapping":                                   {Mappings: []string{"two words"}},
	} {
		_, err := selection.Select([]selection.File{file("a.feature")}, filter)
		assert.ErrorContains(t, err, want)
	}
	_, err := selection.Select([]selection.File{file("a.feature", 4, 99)}, selection.Filter{})
	assert.EqualError(t, err, "a.feature:99: no scenario is at this line")
}

func TestShardsShareOutEveryScenarioOnceWhateverTheOrderOfFiles(t *testing.T) {
	a := file("a.feature")
	b := file("b.feature")
	var dealt []string
	for k, files := range [][]selection.File{{a, b}, {b, a}, {a, b}} {
		chosen := choose(t, selection.Filter{Shard: fmt.Sprint(k+1, "/3"), Order: fmt.Sprint("random:", k)}, files...)
		assert.Equal(t, 8, len(chosen.Scenarios)+chosen.Elsewhere)
		for _, p := range chosen.Plans() {
			dealt = append(dealt, p.GetUri()+" "+p.GetName())
		}
	}
	assert.Len(t, dealt, 8)
	slices.Sort(dealt)
	assert.Len(t, slices.Compact(dealt), 8)
}

func TestASeedGivesOneOrder(t *testing.T) {
	order := func(seed string) []string {
		return names(choose(t, selection.Filter{Order: "random:" + seed}, file("a.feature"), file("b.feature")))
	}
	first := order("1")
	assert.Equal(t, first, order("1"))
	assert.NotEqual(t, first, order("2"))
	assert.ElementsMatch(t, first, order("2"))
}

func TestAFaultyFileIsReportedAndHidesNoOther(t *testing.T) {
	chosen := choose(t, selection.Filter{},
		selection.File{URI: "a.feature", Text: "nonsense"},
		selection.File{URI: "b.bpmn", Text: "nonsense"},
		selection.File{URI: "c.cdt", Text: "nonsense"},
		selection.File{URI: "d.feature", Text: "@lock=db\n" + shop},
		file("e.feature"))
	var faulty []string
	for _, fault := range chosen.Faults {
		faulty = append(faulty, fault.URI)
	}
	assert.Equal(t, []string{"a.feature", "b.bpmn", "c.cdt", "d.feature"}, slices.Compact(faulty))
	assert.Len(t, chosen.Scenarios, 4)
	assert.Len(t, chosen.Sources, 1)
}

func TestABorrowedScenarioKeepsWhoOwesItsSteps(t *testing.T) {
	from := choose(t, selection.Filter{}, file("a.feature"))
	parcels := &recordv1.Step{Text: "parcels leave"}
	to := choose(t, selection.Filter{})
	to.Borrow(from, from.Scenarios[0])
	assert.Empty(t, to.Assignments()[parcels.GetText()])
	to.Borrow(from, from.Scenarios[2])
	assert.Equal(t, "post", to.Assignments()[parcels.GetText()])
	assert.Equal(t, []string{"pay", "ship 1"}, names(to))
}

// inFolder makes a working folder with some files.
func inFolder(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for path, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	}
}

func TestReadFindsEachFileOnce(t *testing.T) {
	inFolder(t, map[string]string{
		"f/a.feature": shop, "f/deep/b.FEATURE": shop, "elsewhere/c.feature": shop,
		"f/._a.feature": "", "f/node_modules/d.feature": "", "f/notes.txt": "",
	})
	require.NoError(t, os.Symlink("../elsewhere", "f/linked"))
	require.NoError(t, os.Symlink("..", "f/deep/circle"))
	files, _, err := selection.Read([]string{"./f/a.feature:4", "f", "elsewhere/c.feature:4"})
	require.NoError(t, err)
	assert.Equal(t, []selection.File{file("f/a.feature"), file("f/deep/b.FEATURE"), file("f/linked/c.feature")}, files)
}

func TestReadTakesRerunFiles(t *testing.T) {
	inFolder(t, map[string]string{
		"a.feature": shop, "my b.feature": shop,
		"rerun.txt": "# a comment\r\n# left out: a.feature:9\r\na.feature:4:7 file:my b.feature:14\r\na.feature:15\r\n",
	})
	files, leftOut, err := selection.Read([]string{"@rerun.txt"})
	require.NoError(t, err)
	assert.Equal(t, []selection.File{file("a.feature", 4, 7, 15), file("my b.feature", 14)}, files)
	assert.Equal(t, []string{"a.feature:9"}, leftOut)
}

func TestReadReportsEveryArgumentThatIsWrong(t *testing.T) {
	inFolder(t, map[string]string{"f/a.feature": shop})
	require.NoError(t, os.Symlink("gone", "f/broken.feature"))
	_, _, err := selection.Read([]string{"missing.feature:3", "f:3", "@missing.txt", "f"})
	for _, want := range []string{"missing.feature: no such file or folder", "f:3: a folder has no lines", "reading the rerun file", "broken.feature"} {
		assert.ErrorContains(t, err, want)
	}
}
