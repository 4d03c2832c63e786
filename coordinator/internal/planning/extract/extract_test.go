package extract_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/extract"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
)

func teams() *catalog.Catalog {
	return catalogtest.New(
		catalogtest.Manifest("bank", "{word} has {int} euros", "the memo is {string}", "it is paid", "it is late", "these rows:", "this note:",
			"it costs {float}", "{} is happy", "level 5 needs {int} points", "the status is {int}"),
		catalogtest.Manifest("orders", "the status is {int}"))
}

// request selects the lines that start with ">", and takes that off.
func request(uri, marked, sentence string, others ...string) extract.Request {
	r := extract.Request{From: uri, Sentence: sentence, Into: "a.steps"}
	lines := strings.Split(marked, "\n")
	for i, line := range lines {
		if rest, selected := strings.CutPrefix(line, ">"); selected {
			lines[i] = rest
			r.First = cmp.Or(r.First, i+1)
			r.Last = i + 1
		}
	}
	r.Files = []selection.File{{URI: uri, Text: strings.Join(lines, "\n")}}
	for i := 0; i < len(others); i += 2 {
		r.Files = append(r.Files, selection.File{URI: others[i], Text: others[i+1]})
	}
	return r
}

const (
	scenario = "Feature:\nScenario:\n"
	dutch    = "# language: nl\nFunctionaliteit:\nScenario:\n"
)

func TestLinesBecomeACompositeStep(t *testing.T) {
	for name, c := range map[string]struct{ before, sentence, after, steps string }{
		"values of the sentence": {
			scenario + ">Given Noor has 80 euros\n>And the memo is \"for Noor\"\n>And Sam has 800 euros\n>And the memo is \"a gift\"\n", `Given Noor pays 80 euros for "a gift" in 3 parts`,
			scenario + "Given Noor pays 80 euros for \"a gift\" in 3 parts\n",
			"Step: {name:word} pays {euros:int} euros for {text:string} in 3 parts\n  Given <name> has <euros> euros\n  And the memo is \"for <name>\"\n  And Sam has 800 euros\n  And the memo is \"<text>\"\n",
		},
		"keyword types": {
			scenario + "  When it is late\n>  But it is paid\n>  Then Sam is happy\n  And it is paid\n  And it is late", "all is well",
			scenario + "  When it is late\n  But all is well\n  Then it is paid\n  And it is late", "Step: all is well\n  When it is paid\n  Then Sam is happy\n",
		},
		"a bullet before": {
			scenario + "* it is late\n>And it is paid\n", "all is well", scenario + "* it is late\nAnd all is well\n", "Step: all is well\n  * it is paid\n",
		},
		"the end of a background": {
			"Feature:\nBackground:\n>Given it is late\n>When it is paid\nScenario:\nAnd Sam is happy\nScenario:\nThen Sam is happy\n", "all is well",
			"Feature:\nBackground:\nGiven all is well\nScenario:\nAnd Sam is happy\nScenario:\nThen Sam is happy\n", "Step: all is well\n  Given it is late\n  When it is paid\n",
		},
		"no value in a wait or among a pattern's words": {
			scenario + ">Given after 5 days level 5 needs 5 points\n>And within 5 seconds [orders] the status is 5\n", "it takes 5",
			scenario + "Given it takes 5\n", "Step: it takes {number:int}\n  Given after 5 days level 5 needs <number> points\n  And within 5 seconds [orders] the status is <number>\n",
		},
		"tables, doc strings and comments, partly selected": {
			scenario + "># why\n>Given these rows:\n|size|a\\|b|\n# row\n|39|39.5|\n\n>And this note:\n\t\"\"\"xml\n\t<b>39</b>\n\n\t  # \\<i>\n\t\"\"\"\n# next\nAnd it is paid\n", "size 39",
			scenario + "Given size 39\n# next\nAnd it is paid\n",
			"Step: size {number:int}\n  # why\n  Given these rows:\n    | size     | a\\|b |\n  # row\n    | <number> | 39.5 |\n\n  And this note:\n    \"\"\"xml\n    \\<b><number></b>\n\n      # \\\\<i>\n    \"\"\"\n",
		},
		"an outline": {
			scenario + ">Given <who> is happy\n>And it costs <€>\nExamples:\n|who|€|\n|Noor Jansen|1|\n|Sam|2.5|\n", "a bill of <€> goes to <who>",
			scenario + "Given a bill of <€> goes to <who>\nExamples:\n|who|€|\n|Noor Jansen|1|\n|Sam|2.5|\n", "Step: a bill of {number:float} goes to {who}\n  Given <who> is happy\n  And it costs <number>\n",
		},
		"references": {
			scenario + ">Given Noor has ${session.total} euros\n>And the memo is \"${new.word.Noor} ${param.shop}\"\n", "Noor owes ${session.total}",
			scenario + "Given Noor owes ${session.total}\n", "Step: {name:word} owes {total:int}\n  Given <name> has <total> euros\n  And the memo is \"${new.word.<name>} ${param.shop}\"\n",
		},
		"a language": {
			dutch + "Stel it is late\n>En na 2 dagen it costs 12,50\n>En these rows:\n|12,50|\n", "het kost 12,50", dutch + "Stel it is late\nEn het kost 12,50\n",
			"# language: nl\n\nStep: het kost {number:float}\n  Stel na 2 dagen it costs <number>\n  En these rows:\n    | 12,50 |\n",
		},
		"signs of an expression, and line ends of Windows": {
			"Feature:\r\nScenario:\r\n>Given it is paid\r\n", "cash/card (either)\u00a0works", scenario + "Given cash/card (either) works\n", "Step: cash\\/card \\(either) works\n  Given it is paid\n",
		},
		"a preferred team": {
			"@prefer:orders\n" + scenario + ">Then the status is 200\n", "it says 200", "@prefer:orders\n" + scenario + "Then it says 200\n", "Step: it says {number:int}\n  Then the status is <number>\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := extract.Steps(teams(), request("a.feature", c.before, c.sentence))
			require.NoError(t, err)
			assert.Equal(t, c.after, result.From)
			assert.Equal(t, c.steps, result.Into)
		})
	}
}

func TestACompositeStepIsSplitInItsOwnFile(t *testing.T) {
	const top = "Step: {who:word} opens with {n:int}:\n"
	r := request("a.steps", top+">  Given <who> has <n> euros\n>  When these rows:\n    <table>\n  And it is paid\n", "<who> funds <n>:",
		"a.feature", scenario+"Given Noor opens with 5:\n|a|\n")
	r.Names = map[string]string{"<n>": "amount"}
	result, err := extract.Steps(teams(), r)
	require.NoError(t, err)
	assert.Equal(t, top+"  Given <who> funds <n>:\n    <table>\n  When it is paid\n\n"+
		"Step: {who:word} funds {amount:int}:\n  Given <who> has <amount> euros\n  When these rows:\n    <table>\n", result.From)
	assert.Equal(t, result.From, result.Into)
}

func TestAFileKeepsWhatItHas(t *testing.T) {
	const steps = "# ours\nStep: {who:word} begins\n  Given <who> has 1 euros"
	result, err := extract.Steps(teams(), request("a.feature", scenario+">Given Noor begins\n", "Noor arrives",
		"a.steps", steps, "z.steps", "Step: it ends\n  Then it is paid", "broken.feature", "Scenario:"))
	require.NoError(t, err)
	assert.Equal(t, steps+"\n\nStep: {name:word} arrives\n  Given <name> begins\n", result.Into)
}

func TestAChangeOfMeaningIsRefused(t *testing.T) {
	const paid = scenario + ">Given Noor has 5 euros\n"
	outline := func(step string, rows ...string) string {
		return scenario + ">Given " + step + "\nExamples:\n|x|\n|" + strings.Join(rows, "|\n|") + "|\n"
	}
	for want, r := range map[string]extract.Request{
		`"Noor is happy" would be ambiguous between "{} is happy" of bank`: request("a.feature", paid, "Noor is happy"),
		`"it is paid" at b.feature:3: "it is paid" would be ambiguous`:     request("a.feature", paid, "Noor is paid", "b.feature", scenario+"Given it is paid"),
		`"it is late" at b.steps:2: "it is late" would be ambiguous`:       request("a.feature", paid, "Noor is late", "b.steps", "Step: unused\nGiven it is late"),
		"b.feature:3: it is undefined now, and would run these lines":      request("a.feature", paid, "Noor pays", "b.feature", scenario+"Given Sam pays"),
		`"the status is {int}" of orders would run in its place`:           request("a.feature", "@prefer:orders\n"+paid, "the status is 5"),
		"the time of a wait cannot be a parameter":                         request("a.feature", outline("after <x> days it is paid", "2"), "it takes <x>"),
		"not for words of a team's step":                                   request("a.feature", outline("it is <x>", "paid", "late"), "it turns <x>"),
		"its team would get other values":                                  request("a.feature", outline("these rows:\n|<x>|", `a\\"b`), `it has "<x>"`),
		"is read before the first of the lines":                            request("a.feature", paid+">And ${session.who} is happy\n", "${session.who} pays"),
		"the sentence needs <x> too":                                       request("a.feature", outline("<x> is happy", "Sam"), "all is well"),
		"the lines do not have <x>":                                        request("a.feature", outline("it is paid", "Sam"), "<x> pays"),
		"the lines do not have ${new.word}":                                request("a.feature", paid, "Noor pays ${new.word}"),
		"line 3 is undefined":                                              request("a.feature", scenario+">Given nobody has this\n", "all is well"),
		"line 3 is ambiguous":                                              request("a.feature", scenario+">Given the status is 1\n", "all is well"),
		"a.steps is in English, and these lines are in Dutch":              request("a.feature", dutch+">Stel it is paid\n", "klaar", "a.steps", "Step: x\nGiven it is late"),
		"a fault in b.steps:1":                                             request("a.feature", paid, "all is well", "b.steps", "Step: empty"),
		"the steps of one scenario":                                        request("a.feature", paid+"Scenario:\n>Given it is paid", "all is well"),
		"select the steps that":                                            request("a.feature", ">"+scenario+"Given it is paid", "all is well"),
		"no scenario runs these steps":                                     request("a.feature", "Feature:\nBackground:\n>Given it is paid", "all is well"),
		"with its values":                                                  request("a.feature", paid, "{who:word} pays"),
		"the value Noor twice":                                             request("a.feature", paid, "Noor pays Noor"),
		"leave out the colon":                                              request("a.feature", paid, "Noor pays:"),
		"write the sentence that":                                          request("a.feature", paid, " "),
		"only lines of a feature file":                                     request("a.cdt", paid, "all is well"),
	} {
		t.Run(want, func(t *testing.T) {
			_, err := extract.Steps(teams(), r)
			require.ErrorContains(t, err, want)
		})
	}
}

func TestAChosenNameMustBeFree(t *testing.T) {
	r := request("a.feature", scenario+">Given Noor has 5 euros\n", "Noor pays 5")
	r.Names = map[string]string{"Noor": "x", "5": "x"}
	_, err := extract.Steps(teams(), r)
	require.ErrorContains(t, err, "the name x is taken")
	r.Names = map[string]string{"Noor": "a}b"}
	_, err = extract.Steps(teams(), r)
	require.ErrorContains(t, err, "must start with a letter")
}
