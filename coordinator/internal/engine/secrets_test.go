package engine_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// pass answers the current step, and then crashes once the next one has been committed. It returns the call of that.
func (d *driver) pass(e engine.Answered) engine.Call {
	e.Result.Outcome = stepv1.Outcome_OUTCOME_PASSED
	d.handle(e)
	d.handle(engine.Routed{})
	d.crash()
	call, _ := d.handle(engine.Proceed{}).(engine.Call)
	return call
}

func begun(t *testing.T, steps ...string) *driver {
	d := newDriver(t, steps)
	d.handle(engine.Proceed{})
	d.handle(engine.Routed{})
	return d
}

func TestLaterStepsHideEveryEarlierSecret(t *testing.T) {
	d := begun(t, "it pays", "it pays", "it pays", "it pays")
	var fresh []string
	for i := range 300 {
		fresh = append(fresh, fmt.Sprintf("nonce-%03d", i))
	}
	d.pass(engine.Answered{Result: &stepv1.Result{Masks: []string{"sesame"}, Message: "GET /items?key=order&token=beryl-5150"}})
	d.pass(engine.Answered{Result: &stepv1.Result{Masks: fresh}})
	last := &stepv1.Result{Message: "sesame, nonce-150 and beryl-5150 for the order of sesames"}
	d.pass(engine.Answered{Result: last})
	assert.Equal(t, "[hidden], [hidden] and [hidden] for the order of sesames", last.Message)
}

func TestAValueThatANameHidesReachesLaterStepsWhole(t *testing.T) {
	d := begun(t, "it pays", "it refunds ${session.login.pwd}", "it pays")
	call := d.pass(engine.Answered{Result: &stepv1.Result{Changes: map[string]*stepv1.Value{"login": {Json: `{"user":"Noor","pwd":471108}`}}}})
	assert.Equal(t, "it refunds 471108", call.Request.Step.Text)
	assert.Equal(t, "it refunds [hidden]", call.Sent.Text)
	assert.False(t, call.Request.Session["login"].Secret)
	assert.NotContains(t, fmt.Sprint(d.journal), "471108")
	assert.Contains(t, fmt.Sprint(d.journal), "Noor")

	call = d.pass(engine.Answered{Result: &stepv1.Result{Changes: map[string]*stepv1.Value{"login": {Json: `"gone"`}}}})
	assert.JSONEq(t, `"gone"`, call.Request.Session["login"].Json)
}

func TestAPersonsCredentialIsHiddenInTheStepThatRefersToIt(t *testing.T) {
	d := begun(t, "it pays", "it sees ${session.password.Noor}")
	call := d.pass(engine.Answered{Result: &stepv1.Result{Changes: map[string]*stepv1.Value{"password.Noor": {Json: `"welcome"`}}}})
	assert.Equal(t, "it sees welcome", call.Request.Step.Text)
	assert.Equal(t, "it sees [hidden]", call.Sent.Text)
}

func TestASentenceWithANamedCredentialIsHandedOnAndNotStored(t *testing.T) {
	d := begun(t, "it pays")
	const sentence = "it refunds 4711081500"
	delegated, err := plan.New(catalogtest.New(catalogtest.Manifest("bank", "it pays", "it refunds {int}"))).Delegate(d.state.Position(), sentence)
	require.NoError(t, err)
	call := d.pass(engine.Answered{Result: &stepv1.Result{Message: "token=4711081500", Delegate: sentence}, Delegated: delegated})
	require.Equal(t, sentence, call.Request.GetStep().GetText())
	assert.Equal(t, "4711081500", call.Request.Step.Arguments[0].Group.GetValue())
	assert.NotContains(t, fmt.Sprint(d.journal), "4711081500")
}

func TestSecretsAsTheFirstReleaseStoredThemStillOpen(t *testing.T) {
	d := begun(t, "it pays", "it pays", "it pays")
	d.pass(engine.Answered{Result: &stepv1.Result{Changes: map[string]*stepv1.Value{"card": {Json: `"beryl-5150"`, Secret: true}}}})
	d.secrets = json.RawMessage(`{"Values":["\"beryl-5150\""],"Credentials":["hunter2"]}`)
	d.crash()
	result := &stepv1.Result{Message: "beryl-5150 hunter2"}
	call := d.pass(engine.Answered{Result: result})
	assert.Equal(t, "[hidden] [hidden]", result.Message)
	assert.JSONEq(t, `"beryl-5150"`, call.Request.Session["card"].Json)
}
