package report_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/enginetest"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

func TestATerminalKeepsTheCausesOfALongStackAndTheEndOfALongLog(t *testing.T) {
	frames := strings.Repeat("steps.py:7 pay\n", 40)
	result := &stepv1.Result{Outcome: stepv1.Outcome_OUTCOME_FAILED, Stack: frames + "caused by OSError: first\n" + frames + "caused by KeyError: 'size'\n" + frames}
	j := enginetest.Begin(t, "* it pays")
	j.Try(result)
	log := &stepv1.Attachment_Text{Text: "Traceback\n" + frames + "ValueError: no bin"}
	result.Evidence.Attachments = []*stepv1.Attachment{{MediaType: registry.LogMediaType, Body: log}}
	j.End(failed)
	j.Finish()
	out := written(t, "pretty", report.Unstored(&recordv1.Run{}, j.Sources, j.Manifests, []*recordv1.Scenario{j.Scenario()}))
	assert.Regexp(t, `(?s)Traceback.*ValueError: no bin.*caused by OSError: first.*caused by KeyError: 'size'`, out)
	assert.Less(t, strings.Count(out, "\n"), 70)
}
