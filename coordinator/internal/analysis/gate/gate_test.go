package gate_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/gate"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// decide takes the results of one scenario, oldest first and parted by commas: "ENVIRONMENT STATUS [WORD...]".
func decide(t *testing.T, history string) string {
	written := func(text string) *recordv1.Plan {
		return &recordv1.Plan{Key: "k", Steps: []*recordv1.Step{{Text: text}}}
	}
	results := strings.Split(history, ", ")
	g := gate.New([]*recordv1.Plan{written("today")}, gate.Rules{
		Quarantines: map[string]*recordv1.Quarantine{"k": {}}, AllowQuarantined: strings.Contains(history, "allowed"),
		PlanOf: func(run int64, _ uint32) (*recordv1.Plan, error) {
			if strings.Contains(results[run-1], "edited") {
				return written("before"), nil
			}
			return written("today"), nil
		},
	})
	for run := len(results); run > 0; run-- {
		words := strings.Fields(results[run-1])
		has := func(word string) bool { return strings.Contains(results[run-1], word) }
		key := "k"
		if has("renamed") {
			key = "former"
		}
		ended := time.Unix(int64(run), 0)
		if has("slow") {
			ended = ended.Add(time.Hour)
		}
		require.NoError(t, g.Add(verdict.Result{
			Key: key, Run: int64(run), Phase: recordv1.Phase_PHASE_DONE, Ended: ended, Unsettled: has("unknown"), CutShort: has("cut"), Continued: has("continued"),
			Status: recordv1.Status(recordv1.Status_value["STATUS_"+strings.ToUpper(words[1])]),
			Setup:  verdict.Setup{Environment: words[0]}, Submitted: time.Unix(int64(run), 0), RunFinished: !has("unfinished"), HookFailed: has("hook"), Deleted: has("deleted"),
		}))
	}
	response := g.Decide()
	if response.Open {
		return "open"
	}
	return response.Entries[0].State + " in " + response.Entries[0].Setup
}

func TestHistories(t *testing.T) {
	for history, want := range map[string]string{
		"acc failed renamed, dev passed":                     "changed in acc",
		"acc failed renamed, acc passed renamed, dev passed": "open",
		"dev failed renamed, dev passed":                     "open",
		"dev failed, dev passed renamed":                     "failed in dev",
		"dev passed, dev passed renamed":                     "open",
		"dev passed renamed":                                 "missing in ",
		"dev passed continued":                               "continued in dev",
		"dev passed, dev passed continued":                   "continued in dev",
		"dev failed, dev passed continued":                   "continued in dev",
		"dev passed continued allowed":                       "continued in dev",
		"acc passed continued deleted, dev passed":           "continued in acc",
		"dev passed continued slow, dev passed":              "continued in dev",
		"dev passed continued edited":                        "continued in dev",
		"dev failed continued edited":                        "failed in dev",
		"acc passed continued edited, dev passed":            "continued in acc",
		"dev passed continued edited, dev passed":            "open",
		"dev passed continued, dev passed":                   "open",
		"dev failed, dev passed":                             "open",
		"dev passed, dev failed":                             "failed in dev",
		"acc failed, dev passed":                             "failed in acc",
		"acc failed, dev passed, acc passed":                 "open",
		"acc skipped, dev passed":                            "skipped in acc",
		"acc passed unfinished, dev passed":                  "unfinished in acc",
		"dev passed unfinished, dev passed":                  "open",
		"dev passed hook":                                    "hook failed in dev",
		"dev passed, dev passed cut":                         "cut short in dev",
		"dev failed slow, dev passed":                        "failed in dev",
		"dev cancelled slow, dev passed":                     "open",
		"dev passed edited":                                  "changed in dev",
		"acc passed edited, dev passed":                      "open",
		"acc failed edited, dev passed":                      "changed in acc",
		"acc failed, acc passed edited, dev passed":          "failed in acc",
		"dev passed, dev failed deleted":                     "failed in dev",
		"dev failed deleted, dev passed":                     "open",
		"dev failed allowed":                                 "open",
		"dev failed deleted allowed":                         "failed in dev",
		"dev failed hook allowed":                            "hook failed in dev",
		"dev not_run allowed":                                "not run in dev",
		"dev outcome_unknown allowed":                        "outcome unknown in dev",
		"acc failed deleted allowed, dev passed":             "open",
		"acc outcome_unknown allowed, dev passed":            "outcome unknown in acc",
		"acc failed edited, acc passed edited, dev passed":   "open",
	} {
		assert.Equal(t, want, decide(t, history), history)
	}
}
