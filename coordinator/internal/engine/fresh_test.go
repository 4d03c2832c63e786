package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

func sayer() *plan.Planner {
	return plan.New(catalogtest.New(catalogtest.Manifest("bank", "it says {string}")))
}

func saying(t *testing.T, steps ...*recordv1.Step) *driver {
	d := newDriver(t, nil)
	d.plan.Steps = steps
	for _, step := range steps {
		require.NoError(t, sayer().Bind(step))
	}
	return d
}

func (d *driver) sendAfter(event engine.Event) *stepv1.Step {
	d.handle(event)
	call, ok := d.handle(engine.Routed{}).(engine.Call)
	require.True(d.t, ok)
	return call.Request.GetStep()
}

func TestFreshValuesLastForOneAttempt(t *testing.T) {
	const text = `it says "${new.word} ${date.today} ${date.today+30} ${date.today-2}"`
	d := saying(t, &recordv1.Step{Text: text}, &recordv1.Step{Text: text})
	d.run.Retry = 1
	d.run.TimeZone = "Pacific/Auckland"
	first := d.sendAfter(engine.Proceed{}).GetText()
	assert.Regexp(t, `^it says "[a-z][a-z0-9]{11} 2026-06-02 2026-07-02 2026-05-31"$`, first)

	d.now = d.now.Add(48 * time.Hour)
	d.crash()
	again, _ := d.handle(engine.Proceed{}).(engine.Call)
	assert.Equal(t, first, again.Request.GetStep().GetText())
	assert.Equal(t, first, again.Sent.GetText())
	assert.Equal(t, first, d.sendAfter(answer([]string{"passed"})).GetText())

	retried := d.sendAfter(answer([]string{"failed"})).GetText()
	assert.Contains(t, retried, " 2026-06-04 ")
	assert.NotEqual(t, first[:21], retried[:21])
}

func TestFreshValuesDifferBetweenScenariosRunsAndSuffixes(t *testing.T) {
	forms := map[string]string{
		"word": `[a-z][a-z0-9]{11}`, "number": `[1-9]\d{14}`,
		"uuid": `[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}`,
	}
	seen := map[string]bool{}
	for kind, form := range forms {
		for _, suffix := range []string{"", ".Noor", ".Sam de Wit"} {
			for i := range 4 {
				d := saying(t, &recordv1.Step{Text: `it says "${new.` + kind + suffix + `}"`})
				d.run.Uid = []string{"a", "b"}[i/2]
				d.plan.Ordinal = uint32(i % 2)
				text := d.sendAfter(engine.Proceed{}).GetText()
				assert.Regexp(t, `^it says "`+form+`"$`, text)
				seen[text] = true
			}
		}
	}
	assert.Len(t, seen, 36)
}

func TestFreshValuesInTablesAndDocStringsAreShown(t *testing.T) {
	d := saying(t, &recordv1.Step{
		Text:      `it says "hello"`,
		DocString: &stepv1.DocString{Content: `${date.today} \${date.today} ${HOME}`},
		Table:     &stepv1.Table{Rows: []*stepv1.Row{{Cells: []string{"${new.word}", "${new.word}", "${new.word.password}"}}}},
	})
	sent := d.sendAfter(engine.Proceed{})
	assert.Equal(t, "2026-06-01 ${date.today} ${HOME}", sent.GetDocString().GetContent())
	word := sent.GetTable().GetRows()[0].GetCells()[1]
	assert.Equal(t, "${date.today} = 2026-06-01\n${new.word} = "+word+"\n${new.word.password} = [hidden]",
		view.FreshValues(d.view().GetAttempts()[0].GetSteps()[0]))
}

func TestAnUnknownFreshValueFailsItsStep(t *testing.T) {
	for _, written := range []string{"${new.wrod}", "${date.today+1w}"} {
		d := saying(t, &recordv1.Step{Text: `it says "` + written + `"`})
		assert.Equal(t, engine.Done{}, d.handle(engine.Proceed{}))
		assert.Equal(t, recordv1.Status_STATUS_FAILED, d.view().GetStatus())
		assert.Contains(t, d.view().GetAttempts()[0].GetSteps()[0].GetMessage(), written+": there is no such")
	}
}

func TestAStepPlannedBeforeFreshValuesKeepsItsText(t *testing.T) {
	step := &recordv1.Step{
		Text: `it says "${new.word} ${param.who}"`, DocString: &stepv1.DocString{Content: `\${date.today}`},
		Bindings: []*recordv1.Binding{{Team: "bank"}},
	}
	d := saying(t, step)
	d.run.Parameters = map[string]*stepv1.Parameter{"who": {Value: "Noor"}}
	sent := d.sendAfter(engine.Proceed{})
	assert.Equal(t, `it says "${new.word} Noor"`, sent.GetText())
	assert.Equal(t, `\${date.today}`, sent.GetDocString().GetContent())
}
