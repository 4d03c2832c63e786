package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/composite"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/reference"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry/pattern"
)

func bank() *stepv1.Manifest {
	return catalogtest.Manifest("bank", "{word} has {int} euros", "the memo is {string}", "{} is happy", "it is paid", "these rows:", "it costs {float}")
}

func withSteps(t *testing.T, steps string, manifests ...*stepv1.Manifest) *catalog.Catalog {
	definitions, err := composite.Parse("a.steps", steps)
	require.NoError(t, err)
	return catalogtest.New(manifests...).WithProject(definitions)
}

func publishing(m *stepv1.Manifest, steps string) *stepv1.Manifest {
	m.StepsFiles = []*stepv1.StepsFile{{File: m.Team + ".steps", Text: steps}}
	return m
}

func scenario(t *testing.T, body string, tags ...string) *recordv1.Plan {
	d, err := gherkin.Parse("f", "Feature:\n"+strings.Join(tags, " ")+"\nScenario:\n"+body)
	require.NoError(t, err)
	return d.Scenarios[0].Plan
}

func planned(t *testing.T, c *catalog.Catalog, body string, tags ...string) (*recordv1.Plan, error) {
	p := scenario(t, body, tags...)
	_, err := plan.New(c).Run([]*recordv1.Plan{p})
	return p, err
}

// sent returns each step as "team(arguments)", with the values that its owner gets.
func sent(t *testing.T, p *recordv1.Plan) (all []string) {
	for _, step := range p.Steps {
		require.NotNil(t, plan.Owner(step), step.Text)
		values := reference.Values{
			Parameters: map[string]*stepv1.Parameter{"who": {Value: "Sam"}},
			Session:    map[string]*stepv1.Value{"user.Sam": {Json: `{"id": 7}`}, "user.Noor": {Json: `{"id": 8}`}},
		}
		values.Earlier = slices.Repeat([]map[string]*stepv1.Value{values.Session}, len(step.Parents))
		resolved, err := values.Resolve(step)
		require.NoError(t, err)
		var arguments []string
		for _, a := range resolved.Arguments {
			text, _ := pattern.Text(a)
			arguments = append(arguments, text)
		}
		for _, row := range resolved.Table.GetRows() {
			arguments = append(arguments, row.Cells...)
		}
		if resolved.DocString != nil {
			arguments = append(arguments, resolved.DocString.Content)
		}
		all = append(all, fmt.Sprintf("%s(%s)", plan.Owner(step).Team, strings.Join(arguments, ",")))
	}
	return all
}

const opening = `
Step: {who:word} opens with {n:int}
  Given <who> has <n> euros
  And the memo is "for <who>, user ${session.user.<who>.id}"

Step: {who:word} begins
  Given <who> opens with 5
  And it is paid
`

func TestCompositeStepsBecomeOrdinaryOnes(t *testing.T) {
	p, err := planned(t, withSteps(t, opening, bank()), "Given Noor begins\nAnd ${param.who} begins")
	require.NoError(t, err)
	assert.Equal(t, []string{"bank(Noor,5)", "bank(for Noor, user 8)", "bank()", "bank(Sam,5)", "bank(for Sam, user 7)", "bank()"}, sent(t, p))
	assert.Equal(t, "Noor has 5 euros", p.Steps[0].Text)
	assert.Equal(t, "f:4, in a.steps:4", plan.StepPlace(p, p.Steps[1]))
	var parents []string
	for _, step := range p.Steps {
		own := ""
		for _, parent := range step.Parents {
			own += fmt.Sprint(parent.Number, parent.First, " ")
		}
		parents = append(parents, own)
	}
	assert.Equal(t, []string{"1 true 2 true ", "1 false 2 false ", "1 false ", "3 true 4 true ", "3 false 4 false ", "3 false "}, parents)
}

func TestAValueStaysAValue(t *testing.T) {
	c := withSteps(t, `
Step: say {a:string} and {b:string}
  * <a> is happy
  * the memo is "<a><b>"
  * these rows:
    | <a><b> |
`, bank())
	for written, want := range map[string][2]string{
		`"after 2 days Noor" and "x"`:      {"after 2 days Noor", "x"},
		`"<b>" and "<a>"`:                  {"<b>", "<a>"},
		`"\${param.who}" and ""`:           {"${param.who}", ""},
		`"$" and "{param.who}"`:            {"$", "{param.who}"},
		`"[bank] a" and "say \"it\""`:      {"[bank] a", `say "it"`},
		`"c:\ " and "${param.who}"`:        {`c:\ `, "Sam"},
		`"${param.who}@x" and '\${a.b}$1'`: {"Sam@x", `\${a.b}$1`},
	} {
		p, err := planned(t, c, "* say "+written)
		require.NoError(t, err, written)
		both := "bank(" + want[0] + want[1] + ")"
		assert.Equal(t, []string{"bank(" + want[0] + ")", both, both}, sent(t, p), written)
		assert.Nil(t, plan.Waits(p.Steps[0]), written)
	}
}

func TestAValueIsNoWait(t *testing.T) {
	p, err := planned(t, withSteps(t, "Step: wait {n:int}\n* after <n> days Noor is happy", bank()), "* wait 2")
	require.NoError(t, err)
	assert.Empty(t, p.Steps[0].Bindings)
	assert.Contains(t, p.Steps[0].Advice.Hints, "A value is never read as a wait. Write the time itself.")
}

func TestTablesAndDocStringsArePassedOn(t *testing.T) {
	c := withSteps(t, "Step: outer {n:int}:\n* it costs <n>\n* inner:\n<table>\nStep: inner:\n* these rows:\n  <table>\nStep: text:\n* these rows:\n<doc string>", bank())
	p, err := planned(t, c, "* outer 1:\n| <n> | ${param.who} |\n* text:\n```\nwords\n```")
	require.NoError(t, err)
	assert.Equal(t, []string{"bank(1)", "bank(<n>,Sam)", "bank(words)"}, sent(t, p))
	assert.NotNil(t, plan.Written(p.Steps[0]).Table)
	_, err = planned(t, c, "* inner:")
	assert.ErrorContains(t, err, "needs a table")
	_, err = planned(t, withSteps(t, opening, bank()), "* Noor begins\n| a |")
	assert.ErrorContains(t, err, "takes no table")
}

func TestWhatCannotBeExpandedIsRefusedWithItsChain(t *testing.T) {
	var deep, wide, doubling strings.Builder
	for i := range 21 {
		fmt.Fprintf(&deep, "Step: level %d\n* level %d\n", i, i+1)
		fmt.Fprintf(&doubling, "Step: level %d {a:word}\n* level %d <a><a><a><a>\n", i, i+1)
	}
	for i := range 19 {
		fmt.Fprintf(&wide, "Step: level %d\n%s", i, strings.Repeat(fmt.Sprintf("* level %d\n", i+1), 10))
	}
	for _, c := range []struct{ steps, use, want string }{
		{"Step: a\n* b\nStep: b\n* it is paid\n* a", "a", "it uses itself. The way there:\n  a  a.steps:1\n  b  a.steps:3\n  a  a.steps:1"},
		{deep.String(), "level 0", "more than 20 deep"},
		{wide.String(), "level 0", "more than 2000 steps. The way there:\n  level 0  a.steps:1"},
		{doubling.String(), "level 0 x", "MiB"},
		{"Step: a\n* after 1 day it is paid", "within 5 seconds a", "this one waits"},
		{"Step: a {n:word}\n* Noor has <n> euros", "a many", `the value "many" does not fit {int}`},
		{"Step: a {n:word}\n* the memo is \"${session.user.<n>}\"", "a x}", "cannot be empty, or have a brace"},
		{"Step: a {n:int}\nDann it costs <n>\n* it is paid", "a 1", `"Dann" is a keyword in German`},
		{"Step: a {n:int}\nit costs <n>\n* it is paid", "a 1", "it has no keyword"},
		{"@lock=db\nStep: a\n* it is paid", "a", "locks nothing"},
		{"Step: a\ngiven that nobody knows\nThen it is paid", "a", `"given" is not a keyword`},
		{"Step: a {n:int}\nGvien it costs <n>\nThen it is paid", "a 1", `"Gvien" is not a keyword`},
	} {
		_, err := planned(t, withSteps(t, c.steps, bank()), "* "+c.use)
		require.ErrorIs(t, err, plan.ErrComposite, c.want)
		assert.ErrorContains(t, err, c.want)
	}
	p, err := planned(t, withSteps(t, deep.String()+"Step: x\n* it is paid", bank()), "* level 1")
	require.NoError(t, err)
	assert.Len(t, p.Steps[0].Parents, plan.MaxDepth)
}

func TestLocksWaitsHooksAndNeedsSeeTheInnerSteps(t *testing.T) {
	m := bank()
	m.Hooks = []*stepv1.Hook{{Id: "h", Tags: "@money", Kind: stepv1.HookKind_HOOK_KIND_BEFORE_SCENARIO}}
	c := withSteps(t, "@lock:db @money @needs:queue\nStep: a\n* after 1 hour it is paid\n* b", m,
		publishing(catalogtest.Manifest("shop"), "Step: b\n* within 1 minute it is paid"), catalogtest.Manifest("idle", "it idles"))
	needs := plan.New(c).Needs([]*recordv1.Plan{scenario(t, "* a")})
	assert.Equal(t, plan.Needs{Teams: map[string]bool{"bank": true, "shop": true}, Named: map[string]string{"queue": "f:3"}}, needs)
	p, err := planned(t, c, "* after 2 hours a")
	require.NoError(t, err)
	assert.True(t, plan.IsHook(p.Steps[0]))
	assert.Equal(t, plan.Locks("@lock:db"), plan.LocksOf(p))
	total, err := plan.Waiting(p, &recordv1.Run{TimeZone: "UTC"})
	require.NoError(t, err)
	assert.Equal(t, 3*time.Hour+time.Minute, total)
}

func TestATeamsCompositeStepsIgnoreTheProject(t *testing.T) {
	shop := publishing(catalogtest.Manifest("shop", "it is paid"), "Step: theirs\n* ours\n* it is paid\n* [bank] it is paid\nStep: breaks\n* it breaks")
	c := withSteps(t, "Step: ours\n* it is paid", bank(), shop, catalogtest.Manifest(builtin.Team, "it breaks"))
	p, err := planned(t, c, "* theirs\n* ours", "@prefer:shop")
	require.NoError(t, err)
	var readings []string
	for _, step := range p.Steps {
		readings = append(readings, reading(step))
	}
	assert.Equal(t, []string{"|", "|bank() shop()", "|bank()", "|shop()"}, readings)
	_, err = planned(t, c, "* breaks")
	assert.ErrorContains(t, err, "cannot hold a step that breaks a service")
}

func TestAChangeInsideACompositeStepChangesTheScenario(t *testing.T) {
	hash := func(steps, body string) string {
		p, err := planned(t, withSteps(t, steps, bank()), body)
		require.NoError(t, err)
		return fmt.Sprint(plan.StepsHash(p))
	}
	plain := hash("Step: a\n* it costs 1", "* a")
	assert.Equal(t, plain, hash("\n\nStep: b {n:int}\n* it costs <n>", "* b 1"))
	assert.NotEqual(t, plain, hash("Step: a\n* it costs 2", "* a"))
	assert.NotEqual(t, plain, hash("Step: a\n* it costs 1", "* after 1 day a"))
}

func TestTryShowsFaultsWithNoValues(t *testing.T) {
	c := withSteps(t, opening+"Step: loops\n* loops", bank())
	entries := c.Entries()
	p, faults := plan.New(c).Try(entries[len(entries)-2])
	assert.Empty(t, faults)
	assert.Equal(t, "<who> has 5 euros", p.Steps[0].Text)
	_, faults = plan.New(c).Try(entries[len(entries)-1])
	require.Len(t, faults, 1)
	assert.ErrorContains(t, faults[0].Err, "uses itself")
}

func TestAStepThatBecomesACompositeStepWhileItWaits(t *testing.T) {
	p, err := planned(t, catalogtest.New(bank(), catalogtest.Manifest("shop", "it ships")), "* after 1 day it ships\n* it costs 1")
	require.NoError(t, err)
	replan := func(steps string) []*recordv1.Step {
		return plan.New(catalogtest.New(bank(), publishing(catalogtest.Manifest("shop"), steps))).Replan(plan.Position{Ahead: p.Steps}).Steps
	}
	steps := replan("Step: it ships\n* after 1 hour it is paid\n* Noor is happy")
	require.Len(t, steps, 3)
	assert.Equal(t, []*recordv1.Wait{steps[0].Wait}, plan.Waits(steps[0]))
	locked := replan("@lock:db\nStep: it ships\n* it is paid")
	assert.Empty(t, locked[0].Bindings)
	assert.Contains(t, locked[0].Advice.Hints[0], "Tag the scenario @lock:db")
}

func TestADecimalCommaIsPassedOnOnlyToAHostThatReadsItRight(t *testing.T) {
	m := bank()
	run := func() (*recordv1.Plan, error) {
		p := &recordv1.Plan{Steps: []*recordv1.Step{{Text: "het kost 12,50", Language: "nl"}}}
		_, err := plan.New(withSteps(t, "Step: het kost {prijs:float}\n* it costs <prijs>", m)).Run([]*recordv1.Plan{p})
		return p, err
	}
	p, err := run()
	require.NoError(t, err)
	assert.Equal(t, []string{"bank(12.50)"}, sent(t, p))
	m.PlainNumbers = false
	_, err = run()
	assert.ErrorContains(t, err, "group of thousands")
}

func TestANumberThatAHeadingTakesAsTextIsNotReadInTheOtherWay(t *testing.T) {
	run := func(text, language string) error {
		p := &recordv1.Plan{Steps: []*recordv1.Step{{Text: text, Language: language}}}
		_, err := plan.New(withSteps(t, "Step: pay {p}\n* it costs <p>\nStep: zahle {p:float}\n* pay <p>", bank())).Run([]*recordv1.Plan{p})
		return err
	}
	require.ErrorContains(t, run("pay 1.250", "de"), "in two ways")
	assert.NoError(t, run("pay 1.250", ""))
	assert.NoError(t, run("zahle 1,250", "de"))
}

func TestTagsThatChooseOtherCodeSteerAScenario(t *testing.T) {
	m := bank()
	m.Hooks = []*stepv1.Hook{{Id: "h", Tags: "not @bare", Kind: stepv1.HookKind_HOOK_KIND_AFTER_SCENARIO}}
	planner := plan.New(catalogtest.New(m))
	p := scenario(t, "* it is paid", "@prefer:bank", "@mapping:v1")
	require.Empty(t, planner.Expand(p))
	for tags, alike := range map[string]bool{
		"@smoke @mapping:v1 @PREFER:bank": true,
		"@mapping:v1":                     false,
		"@mapping:v1 @prefer:shop":        false,
		"@mapping:v2 @prefer:bank":        false,
		"@mapping:v1 @prefer:bank @bare":  false,
	} {
		assert.Equal(t, alike, planner.SteeredAlike(p, strings.Fields(tags)), tags)
	}
}
