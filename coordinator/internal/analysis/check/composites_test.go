package check_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/prototext"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/check"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// files selects from paths, each followed by its text.
func files(t *testing.T, pathsAndTexts ...string) *selection.Selection {
	t.Helper()
	var all []selection.File
	for i := 0; i < len(pathsAndTexts); i += 2 {
		all = append(all, selection.File{URI: pathsAndTexts[i], Text: pathsAndTexts[i+1]})
	}
	chosen, err := selection.Select(all, selection.Filter{})
	require.NoError(t, err)
	return chosen
}

// step returns a composite step whose steps start on its second line.
func step(heading string, steps ...string) string {
	return "Step: " + heading + "\n* " + strings.Join(steps, "\n* ") + "\n"
}

func publishing(m *stepv1.Manifest, steps string) *stepv1.Manifest {
	m.StepsFiles = []*stepv1.StepsFile{{File: m.GetTeam() + ".steps", Text: steps}}
	return m
}

func bankTeam() *stepv1.Manifest {
	m := team("bank", "it is paid", "it pays {int}", "the old way", "the memo is {string}", "a receipt is shown", "a receipt is made")
	repeatable(m.GetPatterns()[0])
	deprecated(m.GetPatterns()[2])
	needs("receipt")(m.GetPatterns()[4])
	provides("receipt")(m.GetPatterns()[5])
	m.GetPatterns()[0].Table = stepv1.Need_NEED_NONE
	return m
}

func TestAFaultInACompositeStepStandsOnceWithItsScenarios(t *testing.T) {
	var chain, bomb strings.Builder
	for i := range 25 {
		chain.WriteString(step(fmt.Sprint("level ", i), fmt.Sprint("level ", i+1)))
	}
	for i := range 5 {
		next := fmt.Sprint("level ", i+1)
		bomb.WriteString(step(fmt.Sprint("level ", i), next, next, next, next, next, next, next))
	}
	for name, e := range map[string]struct{ steps, use, want, says string }{
		"undefined":      {step("{who:word} buys", "<who> is unknown"), "Noor buys", "error undefined a.steps:2", `"<who> is unknown"`},
		"owed":           {"Step: x\n# owed by: post\n* it ships\n", "x", "error undefined a.steps:3", "owed by team post"},
		"nested":         {step("x", "y") + step("y", "it ships"), "x", "error undefined a.steps:4", "it ships"},
		"cycle":          {step("x", "y") + step("y", "z") + step("z", "y"), "x", "error composite a.steps:3", "y at a.steps:3 → z at a.steps:5 → y"},
		"deep":           {chain.String() + step("level 25", "it is paid"), "level 0", "error composite a.steps:11", "more than 20 deep"},
		"large":          {bomb.String() + step("level 5", "it is paid"), "level 0", "error composite a.steps:9", "more than 2000 steps"},
		"not repeatable": {step("x", "within 2 seconds it pays 3"), "x", "error not-repeatable a.steps:2", "within"},
		"repeats all":    {step("x", "within 2 seconds y") + step("y", "it is paid", "it pays 3"), "x", "error not-repeatable a.steps:2", `"it pays 3"`},
		"table":          {step("x", "it is paid\n| a |"), "x", "error table-or-doc-string a.steps:2", "table"},
		"deprecated":     {step("x", "the old way"), "x", "warning deprecated a.steps:2", "deprecated"},
		"state":          {step("x", "it is paid", "after 2 days y") + step("y", "it is paid"), "x", "warning state-across-wait a.steps:3", "bank"},
		"near miss":      {step("x", `the memo is "${uuid}"`), "x", "warning near-miss a.steps:2", "${new.uuid}"},
		"unknown value":  {step("x", `the memo is "${new.wrod}"`), "x", "error unknown-value a.steps:2", "wrod"},
		"named value":    {step("x {who:word} {n:int}", `the memo is "${new.word.<who>} ${date.today+<n>}"`), "x Noor 3", "", ""},
		"lock":           {"@lock=db\n" + step("x", "it is paid"), "x", "error composite a.steps:2", "@lock:db"},
	} {
		t.Run(name, func(t *testing.T) {
			bank := bankTeam()
			bank.KeepsState = name == "state"
			c := catalogtest.New(bank)
			unused := check.Check(c, files(t, "a.steps", e.steps), nil).GetFindings()
			used := check.Check(c, files(t, "a.steps", e.steps, "a.feature", scenario(e.use), "b.feature", scenario("it is paid", e.use)), nil).GetFindings()
			published := check.Check(catalogtest.New(bank, publishing(team("a"), e.steps)), files(t), nil).GetFindings()
			if e.want == "" {
				assert.Empty(t, summary(append(append(unused, used...), published...)))
				return
			}
			for _, found := range [][]*catalogv1.Finding{unused, used, published} {
				require.Equal(t, []string{e.want}, summary(found))
				assert.Contains(t, found[0].GetMessage()+" "+found[0].GetAdvice(), e.says)
			}
			assert.Empty(t, unused[0].GetScenarios())
			assert.Equal(t, []string{"a.feature:2 s", "b.feature:2 s"}, used[0].GetScenarios())
		})
	}
}

func TestFaultsThatDependOnHowACompositeStepIsUsed(t *testing.T) {
	steps := step("spend {n:word}", "it pays <n>") + step("look", "a receipt is shown") + step("note {text:string}", `the memo is "<text>"`) + step("rest", "after 1 second it is paid")
	for use, want := range map[string][]string{
		"spend 3":                   nil,
		"spend much":                {"error composite a.steps:2"},
		"look":                      {"error missing-key a.steps:4"},
		"a receipt is made\n* look": nil,
		"within 2 seconds spend 3":  {"error not-repeatable a.feature:3"},
		"within 2 seconds rest":     {"error composite a.steps:8"},
		"spend 3\n| a |":            {"error composite a.feature:3"},
		`note "${uuid}"`:            {"warning near-miss a.feature:3"},
	} {
		found := check.Check(catalogtest.New(bankTeam()), files(t, "a.steps", steps, "a.feature", scenario(use)), nil).GetFindings()
		assert.Equal(t, want, summary(found), use)
	}
}

func TestACompositeStepsHeadingIsAPatternLikeAnyOther(t *testing.T) {
	for steps, want := range map[string]string{
		step("it pays {n:int}", "it is paid", `the memo is "<n>"`): "error duplicate a.steps:1",
		step("it {verb:word} 3", `the memo is "<verb>"`):           "warning overlap a.steps:1",
		step("x {c:colour}", `the memo is "<c>"`):                  "error unknown-parameter-type a.steps:1",
		step("x {n:int}", "it is paid"):                            "warning placeholder a.steps:1",
		step("x {n:int}", "it pays <m>"):                           "error gherkin a.steps:2",
		"@exclusiv\n" + step("x", "it is paid"):                    "warning lock-tag a.steps:2",
		"@prefer:bnak\n" + step("x", "it is paid"):                 "error prefer-tag a.steps:2",
	} {
		assert.Equal(t, []string{want}, summary(check.Check(catalogtest.New(bankTeam()), files(t, "a.steps", steps), nil).GetFindings()), steps)
	}
}

func TestOnlyAScenarioNeedsTheTeamsOfACompositeStepOnline(t *testing.T) {
	c := offline(bankTeam(), publishing(team("shop"), step("x", "it is paid")))
	assert.Empty(t, check.Check(c, files(t), nil).GetFindings())
	assert.Equal(t, []string{"error offline shop.steps:2"}, summary(check.Check(c, read(t, scenario("x")), nil).GetFindings()))
}

func TestHidingATeamBreaksOnlyTheCompositeStepsInUse(t *testing.T) {
	shop := publishing(team("shop", "goods leave"), step("x", "it is paid"))
	teams := catalogtest.New(bankTeam(), shop, team("post")).Teams()
	c := catalog.Limited(teams, []string{"shop"}, nil)
	assert.False(t, check.Failed(check.Check(c, files(t), nil), true))
	assert.Equal(t, []string{"error undefined shop.steps:2"}, summary(check.Check(c, read(t, scenario("x")), nil).GetFindings()))
	assert.Empty(t, propose(t, c, files(t), nothingHidden, shop).GetFindings())

	c = catalog.Limited(teams, []string{"shop", "bank"}, nil)
	assert.Equal(t, []string{"error removed shop.steps:2"}, summary(propose(t, c, files(t), nothingHidden, team("bank")).GetFindings()))
}

func TestACandidateMustKeepWhatUnusedCompositeStepsHave(t *testing.T) {
	bank := func(more ...string) *stepv1.Manifest {
		return with(team("bank", append([]string{"it is paid"}, more...)...), repeatable)
	}
	c := catalogtest.New(bank("it pays"), publishing(team("shop"), step("it is sold", "within 2 seconds it is paid")))
	chosen := files(t, "a.steps", step("it is bought", "it pays", "it is sold"))
	for name, e := range map[string]struct {
		candidate *stepv1.Manifest
		want      []string
	}{
		"the same":                  {bank("it pays"), nil},
		"drops a project's":         {bank(), []string{"error removed a.steps:2"}},
		"drops a team's":            {team("bank", "it pays"), []string{"error removed shop.steps:2"}},
		"is no longer repeatable":   {team("bank", "it is paid", "it pays"), []string{"error not-repeatable shop.steps:2"}},
		"takes a project's heading": {bank("it pays", "it is bought"), []string{"error duplicate a.steps:1"}},
		"takes an inner step":       {publishing(team("shop", "it {word}"), step("it is sold", "it is paid")), []string{"error ambiguous a.steps:2"}},
		"drops a composite step":    {team("shop"), []string{"error removed a.steps:3"}},
		"breaks a composite step":   {publishing(team("shop"), step("it is sold", "it is gone")), []string{"error undefined shop.steps:2"}},
		"moves a composite step":    {publishing(team("shop"), "\n\n"+step("it is sold", "within 2 seconds it is paid")), nil},
	} {
		assert.Equal(t, e.want, summary(propose(t, c, chosen, nothingHidden, e.candidate).GetFindings()), name)
	}
	assert.Equal(t, []string{"error removed shop.steps:2"}, summary(check.Retirement(c, files(t), "bank").GetFindings()))
	assert.Empty(t, check.Retirement(c, files(t), "shop").GetFindings())
}

func TestHiddenCompositeStepsAreCountedAndNeverShown(t *testing.T) {
	shop := func(steps ...string) *stepv1.Manifest { return publishing(team("shop"), step("it is sold", steps...)) }
	c := catalogtest.New(team("bank", "it pays {word}", "it is paid"), shop("it is paid"))
	secret := files(t, "secret.steps", step("a secret deal", "it pays secretly"))
	stored := check.Stored{Hidden: []check.Part{{Selection: secret}}, Probed: true}
	for want, candidate := range map[string]*stepv1.Manifest{
		"error removed":   team("bank", "it is paid"),
		"warning overlap": team("bank", "it pays {word}", "it is paid", "a {word} deal"),
	} {
		findings := propose(t, c, files(t), stored, candidate)
		require.Equal(t, []string{want}, summary(findings.GetFindings()))
		assert.EqualValues(t, 1, findings.GetFindings()[0].GetOtherComposites())
		assert.NotContains(t, prototext.Format(findings), "secret")
	}

	stored.Probed = false
	found := func(m *stepv1.Manifest) []string { return summary(propose(t, c, files(t), stored, m).GetFindings()) }
	assert.Equal(t, []string{"warning unchecked"}, found(publishing(team("shop"), "# moved\n"+step("it is sold", "it is paid"))))
	assert.Equal(t, []string{"error unchecked"}, found(shop("it is paid", "it is paid")))
	assert.Equal(t, []string{"error unchecked"}, found(team("post", "goods leave")), "it could be a hidden heading")
}

func TestEachProjectIsExpandedWithItsOwnCompositeSteps(t *testing.T) {
	c := catalogtest.New(team("bank", "it pays", "it lends"))
	chosen := files(t, "a.steps", step("x", "it pays"), "a.feature", scenario("x"))
	other := check.Part{Project: "p", Selection: files(t, "p:a.steps", step("x", "it lends"), "p:a.feature", scenario("x"))}
	found := propose(t, c, chosen, check.Stored{Shown: []check.Part{other}}, team("bank", "it pays")).GetFindings()
	require.Equal(t, []string{"error removed p:a.steps:2"}, summary(found))
	assert.Equal(t, []string{"p:a.feature:2 s"}, found[0].GetScenarios())
}

func TestATeamIsInUseByTheCompositeStepsOfOthers(t *testing.T) {
	inUse := func(use *catalogv1.Use) bool {
		return check.InUse(&catalogv1.Ownership{Teams: []*catalogv1.Team{{Name: "bank", Steps: []*catalogv1.Step{{Use: use}}}}}, "bank") != nil
	}
	assert.False(t, inUse(&catalogv1.Use{Composites: []*catalogv1.Step{{Team: "bank", Place: "bank.steps:1"}}}))
	assert.True(t, inUse(&catalogv1.Use{Composites: []*catalogv1.Step{{Team: "shop", Place: "shop.steps:1"}}}))
	assert.True(t, inUse(&catalogv1.Use{OtherComposites: 1}))
}

func describeLines(lines []*catalogv1.Line) (all []string) {
	for _, line := range lines {
		words := []string{fmt.Sprint(line.GetNumber()), line.GetWait(), line.GetOwedBy()}
		for _, owner := range line.GetOwners() {
			words = append(words, owner.GetPlace())
		}
		all = append(all, strings.Join(strings.Fields(strings.Join(append(words, summary(line.GetFindings())...), " ")), " "))
	}
	return all
}

func TestLinesOfCompositeStepsAndOfTheirUses(t *testing.T) {
	c := catalogtest.New(bankTeam())
	a := step("pay {n:int}", "after 2 days it pays <n>", "ship") + step("loop", "it is paid", "loop") + step("the old way", "it is paid")
	b := "Step: ship\n# owed by: post\n* it ships\n" + step("other", "nobody knows")
	assert.Equal(t, []string{
		"2 after 2 days bank.go:2", "3 b.steps:1 error undefined b.steps:3",
		"4 error composite a.steps:4", "5 bank.go:1", "6 a.steps:4", "7 error duplicate a.steps:7", "8 bank.go:1",
	}, describeLines(check.Lines(c, files(t, "a.steps", a, "b.steps", b, "c.steps", "nonsense"), nil)))
	assert.Equal(t, []string{"3 post error undefined b.steps:3", "5 error undefined b.steps:5"}, describeLines(check.Lines(c, files(t, "b.steps", b), nil)))

	lines := check.Lines(c, files(t, "a.feature", scenario("after 1 hour pay 3", "loop"), "a.steps", a, "b.steps", b), nil)
	assert.Equal(t, []string{"3 after 1 hour a.steps:1 error undefined b.steps:3", "4 a.steps:4 error composite a.steps:4"}, describeLines(lines))
	assert.True(t, lines[0].GetOwners()[0].GetComposite())
	assert.Contains(t, lines[0].GetFindings()[0].GetMessage(), `at b.steps:3: undefined step "it ships"`)
}
