//go:build unix

package acceptance

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

func withPublishedSteps(t *testing.T) *world {
	w := newWorld(t)
	w.write("team/pay.steps", "\ufeffStep: {who:word} has paid\r\n  Given alpha books <who>\r\n  And beta books receipt\r\n")
	w.write("features/a.feature", "Feature: a\n  Scenario: a\n    Given Noor has paid\n")
	return w
}

func TestAScenarioUsesTheCompositeStepOfATeamThatItStarts(t *testing.T) {
	t.Parallel()
	w := withPublishedSteps(t)
	w.write("stepmesh.yaml", `services:
  alpha: {command: probe, env: {PROBE_TEAM: alpha}, manifest: alpha.json}
  beta: {command: probe, env: {PROBE_TEAM: beta}, manifest: beta.json}
  gamma: {command: probe, env: {PROBE_TEAM: gamma, PROBE_STEPS: team/*.steps}, manifest: gamma.json}
`)
	w.mustRun(0, "stepmesh manifests")
	assert.Contains(t, w.read("gamma.json"), "team/pay.steps")

	w.mustRun(0, "stepmesh run features")
	assert.Equal(t, []string{"alpha books Noor", "beta books receipt"}, w.entries())
}

func TestACompositeStepIsPublishedThroughConsul(t *testing.T) {
	t.Parallel()
	w := withPublishedSteps(t)
	consul := testbed.StartConsul(t)
	w.probe("alpha", "STEPMESH_REGISTER=test", "CONSUL_HTTP_ADDR="+consul.Address, "PROBE_STEPS=team/*.steps")
	w.probe("beta", "STEPMESH_REGISTER=test", "CONSUL_HTTP_ADDR="+consul.Address)

	w.mustRun(0, "stepmesh run features --env test --consul "+consul.Address)
	assert.Equal(t, []string{"alpha books Noor", "beta books receipt"}, w.entries())
}

func TestAChangeToATeamsCompositeStepShutsTheGate(t *testing.T) {
	t.Parallel()
	w := withPublishedSteps(t)
	w.write("stepmesh.yaml", `services:
  alpha: {command: probe, env: {PROBE_TEAM: alpha, PROBE_STEPS: team/*.steps}}
  beta: {command: probe, env: {PROBE_TEAM: beta}}
`)
	w.mustRun(0, "stepmesh run --label artifact=v7")
	w.mustRun(0, "stepmesh gate --label artifact=v7")

	w.write("team/pay.steps", "Step: {who:word} has paid\n  Given alpha books <who>\n")
	assert.Contains(t, w.mustRun(1, "stepmesh gate --label artifact=v7").stdout.String(), "changed")
}

func TestTheTagsOfATeamsCompositeStepLeaveAScenarioOut(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("team/wipe.steps", "@destructive\nStep: all is wiped\n  * alpha books wipe\n")
	w.write("features/a.feature", "Feature: a\nScenario: a\n* all is wiped\nScenario: b\n* alpha books b\n")
	w.write("stepmesh.yaml", "tags: not @destructive\nservices:\n  alpha: {command: probe, env: {PROBE_TEAM: alpha, PROBE_STEPS: team/*.steps}}\n")
	w.mustRun(0, "stepmesh run --label artifact=v7")
	assert.Equal(t, []string{"alpha books b"}, w.entries())
	w.mustRun(0, "stepmesh gate --label artifact=v7")
}
