package plan_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// lines writes steps, which are parted by commas, as Gherkin. A slash begins a line in a step.
func lines(steps string) string {
	return "* " + strings.NewReplacer(", Then ", "\nThen ", ", ", "\n* ", "/", "\n").Replace(steps) + "\n"
}

// teamsWith has a project's composite step "ours", and a team's "theirs".
func teamsWith(t *testing.T, ours, theirs string) *catalog.Catalog {
	hook := func(id, tags string, kind stepv1.HookKind) *stepv1.Hook {
		return &stepv1.Hook{Id: id, Name: id, Tags: tags, Kind: kind}
	}
	shop := publishing(catalogtest.Manifest("shop", "a", "b", "c", "d", "x", "y", "pays {int}", "{word} has {int}"), "Step: theirs\n"+lines(theirs))
	shop.Hooks = []*stepv1.Hook{hook("db", "@db", stepv1.HookKind_HOOK_KIND_BEFORE_SCENARIO)}
	mail := catalogtest.Manifest("mail", "mail")
	mail.Hooks = []*stepv1.Hook{hook("open", "", stepv1.HookKind_HOOK_KIND_BEFORE_SCENARIO), hook("close", "", stepv1.HookKind_HOOK_KIND_AFTER_SCENARIO)}
	django := catalogtest.Manifest("django", "query")
	django.Hooks = []*stepv1.Hook{{Id: "one", Kind: stepv1.HookKind_HOOK_KIND_BEFORE_SCENARIO, Lock: "django"}}
	return withSteps(t, "Step: ours\n"+lines(ours)+"@lock:z\nStep: locking\n* x\n", shop, mail, django, builtin.FaultManifest().Manifest)
}

// failedAt returns a scenario that has failed at the first step "b".
func failedAt(t *testing.T, c *catalog.Catalog, steps, tags string) plan.Failure {
	p, err := planned(t, c, lines(steps), tags)
	require.NoError(t, err)
	i := slices.IndexFunc(p.Steps, func(step *recordv1.Step) bool { return step.Text == "b" })
	return plan.Failure{Position: plan.Position{Tags: p.Tags, Past: p.Steps[:i], Ahead: p.Steps[i:]}, Step: p.Steps[i], Locks: plan.LocksOf(p), Requests: plan.RequestsOf(p)}
}

func TestAnEditIsJudgedByWhatHasPassed(t *testing.T) {
	const changed, removed = "has passed, and the edit changes it", "seems to remove it"
	for name, c := range map[string]struct {
		was, now, oldTags, tags string
		// ours and theirs are today's composite steps. Both were "a, b, c".
		ours, theirs   string
		ahead, refusal string
		unedited       bool
	}{
		"no edit":                        {was: "a, b, c", now: "a, b, c", ahead: "b, c", unedited: true},
		"the failed step is changed":     {was: "a, b, c", now: "a, x, c", ahead: "x, c"},
		"a step is put before it":        {was: "a, b", now: "a, x, b", ahead: "x, b"},
		"later steps change":             {was: "a, b, c, d", now: "a, b, y", ahead: "b, y"},
		"it becomes a composite step":    {was: "d, b", now: "d, ours", ahead: "a, b, c"},
		"a passed step is changed":       {was: "a, b", now: "x, b", refusal: changed},
		"a passed step is removed":       {was: "a, c, b", now: "a, b", refusal: changed},
		"a step is put before a passed":  {was: "a, b", now: "x, a, b", refusal: changed},
		"a passed step gets a wait":      {was: "a, b", now: "after 1 hour a, b", refusal: changed},
		"a passed table is changed":      {was: "a/|1|, b", now: "a/|2|, b", refusal: changed},
		"the failed step is removed":     {was: "a, b, c", now: "a, c", refusal: removed},
		"and it was the last":            {was: "a, b", now: "a", refusal: removed},
		"and another is added":           {was: "a, b, c", now: "a, c, d", refusal: removed},
		"and the next is changed":        {was: "a, b, c, d", now: "a, x, d", refusal: removed},
		"and its twin stays":             {was: "a, b, c, b", now: "a, c, b", refusal: removed},
		"and one like the next is added": {was: "a, b, pays 1", now: "a, pays 1, pays 2", refusal: removed},
		"it reads as the next":           {was: "a, b, c", now: "a, c, c", ahead: "c, c"},
		"it reads as a later one":        {was: "a, b, c, d", now: "a, d, c, d", ahead: "d, c, d"},
		"it reads as a passed one":       {was: "a, b, c", now: "a, a, c", refusal: "a copy of"},
		"but for a wait":                 {was: "a, b", now: "a, after 1 second a", refusal: "a copy of"},
		"or as a passed composite":       {was: "c, a, b", now: "c, a, ours", ours: "c, a", refusal: "a copy of"},
		"a passed one is put before it":  {was: "a, b", now: "a, a, b", ahead: "a, b"},

		"the rest of a composite changes": {was: "ours, d", now: "ours, d", ours: "a, x, y", ahead: "x, y, d"},
		"its passed step changes":         {was: "ours", now: "ours", ours: "x, b, c", refusal: changed},
		"its failed step is removed":      {was: "ours", now: "ours", ours: "a, c", refusal: removed},
		"it is replaced by a passed one":  {was: "ours", now: "ours", ours: "a, a, c", refusal: "a copy of"},
		"it reads as its next":            {was: "ours", now: "ours", ours: "a, c, c", ahead: "c, c"},
		"it and the rest give way":        {was: "ours, d", now: "ours", ours: "a, d", refusal: removed},
		"its use changes":                 {was: "ours", now: "theirs", refusal: `some steps of "ours" have passed`},
		"a team changes a passed step":    {was: "theirs", now: "theirs", theirs: "x, b, c", refusal: changed},
		"a team mends the failed step":    {was: "theirs", now: "theirs", theirs: "a, x, c", ahead: "x, c", unedited: true},

		"a team joins":               {was: "a, b", now: "a, b, mail", ahead: "open, b, mail, close"},
		"a team that is set up goes": {was: "a, b, mail", now: "a, b", ahead: "b, close"},
		"a check on the trace":       {was: "a, b", now: "a, b, Stepmesh sees no failed span", ahead: "b, Stepmesh sees no failed span"},
		"a lock is dropped":          {was: "a, b", now: "a, b", oldTags: "@lock:p,q", tags: "@lock:p", ahead: "b"},
		"@exclusive has every lock":  {was: "a, b", now: "a, b, locking", oldTags: "@exclusive", tags: "@exclusive", ahead: "b, x"},
		"a lock tag is added":        {was: "a, b", now: "a, b", oldTags: "@lock:p", tags: "@lock:p,q", refusal: "now needs @lock:q"},
		"a composite brings a lock":  {was: "a, b", now: "a, b, locking", refusal: "now needs @lock:z"},
		"a hook brings a lock":       {was: "a, b", now: "a, b, query", refusal: "now needs @lock:django"},
		"a service is broken":        {was: "a, b", now: "a, b, Stepmesh kills shop", refusal: "now needs @exclusive"},
		"a service is needed":        {was: "a, b", now: "a, b", tags: "@needs:db", refusal: "now has @needs:db"},
		"a tag adds a hook":          {was: "a, b", now: "a, b", tags: "@db", refusal: "other hooks of team shop"},
		"a tag takes a hook away":    {was: "a, b", now: "a, b", oldTags: "@db", refusal: "other hooks of team shop"},
		"a tag prefers a team":       {was: "a, b", now: "a, b", tags: "@prefer:shop", ahead: "b"},
	} {
		t.Run(name, func(t *testing.T) {
			const first = "a, b, c"
			at := failedAt(t, teamsWith(t, first, first), c.was, c.oldTags)
			today := teamsWith(t, cmp.Or(c.ours, first), cmp.Or(c.theirs, first))
			to, err := plan.New(today).Continue(at, scenario(t, lines(c.now), c.tags))
			if c.refusal != "" {
				require.ErrorContains(t, err, c.refusal)
				return
			}
			require.NoError(t, err)
			var ahead []string
			for _, step := range to.Steps {
				ahead = append(ahead, step.Text)
			}
			assert.Equal(t, c.ahead, strings.Join(ahead, ", "))
			assert.Equal(t, !c.unedited, to.Edited)
		})
	}
}

func TestACompositeStepThatHasPassedMayBeChangedOnlyByItsTeam(t *testing.T) {
	before := teamsWith(t, "a, c", "a, c")
	today := plan.New(teamsWith(t, "a, x", "a, x"))
	_, err := today.Continue(failedAt(t, before, "theirs, b", ""), scenario(t, lines("theirs, b")))
	require.NoError(t, err)
	_, err = today.Continue(failedAt(t, before, "ours, b", ""), scenario(t, lines("ours, b")))
	require.ErrorContains(t, err, `"ours" has passed`)
}

func TestOnlyACompositeStepThatHasBegunKeepsItsNumber(t *testing.T) {
	at := failedAt(t, teamsWith(t, "a, b", "c"), "theirs, ours, theirs", "")
	// The first use is no longer one, so today's numbers are other ones.
	c := withSteps(t, "Step: ours\n"+lines("a, b")+"Step: more\n* a\n", catalogtest.Manifest("shop", "a", "b", "theirs"))
	to, err := plan.New(c).Continue(at, scenario(t, lines("theirs, ours, more")))
	require.NoError(t, err)
	assert.EqualValues(t, 2, to.Steps[0].Parents[0].Number)
	assert.Greater(t, to.Steps[1].Parents[0].Number, uint32(3))
}

func TestACorrectionIsToldFromARemoval(t *testing.T) {
	c := teamsWith(t, "a", "a")
	// The second step has failed.
	for _, e := range []struct{ was, now, refusal string }{
		{"a, pays 1, pays 2", "a, pays 2, pays 2", ""},
		{"a, pays 1, c, pays 1", "a, pays 2, c, pays 1", ""},
		{"a, pays 1, pays 2", "a, pays 2, pays 3", ""},
		{"a, pays 1, c, d", "a, pays 2, d", ""},
		{"a, pays 1, pays 2", "a, pays 2", "remove it"},
		{"a, pays 1, pays 2", "a, pays 2, d", "remove it"},
		{"pays 1, pays 1", "pays 1", "remove it"},
		{"pays 1, pays 2", "pays 1, pays 1", "a copy of"},
		{"pays 1, pyas 1", "pays 1, pays 1", ""},
		{"pays 1, pays 1", "pays 1, after 1 second pays 1", ""},
		{"Ada has 1, Then Ada has 2", "Ada has 1, Then Ada has 1", ""},
		{"Ada has 1, Then Bo has 2", "Ada has 1, Then Ada has 1", "a copy of"},
		{"a, ours", "a, x", ""},
	} {
		p, err := planned(t, c, lines(e.was), "")
		require.NoError(t, err)
		at := plan.Failure{Position: plan.Position{Past: p.Steps[:1], Ahead: p.Steps[1:]}, Step: p.Steps[1]}
		_, err = plan.New(c).Continue(at, scenario(t, lines(e.now)))
		if e.refusal == "" {
			assert.NoError(t, err, e)
		} else {
			assert.ErrorContains(t, err, e.refusal, e)
		}
	}
}
