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

// evidence reads the words "spans=A+B", "manifest=A+B", "way=NAME", "lost" and "likely".
func evidence(result string) gate.Evidence {
	e := gate.Evidence{}
	for word := range strings.FieldsSeq(result) {
		key, value, _ := strings.Cut(word, "=")
		switch key {
		case "spans":
			e.Spans = strings.Split(value, "+")
		case "manifest":
			e.Manifests = strings.Split(value, "+")
		case "way":
			e.Way = value
		case "lost":
			e.SpansLost = true
		case "likely":
			e.Likely = true
		}
	}
	return e
}

// gateForVersion3 takes the results of one scenario, oldest first: "ENVIRONMENT STATUS [WORD...]".
func gateForVersion3(t *testing.T, history string) *gate.Gate {
	results := strings.Split(history, ", ")
	p := &recordv1.Plan{Key: "k"}
	g := gate.New([]*recordv1.Plan{p}, gate.Rules{
		PlanOf: func(int64, uint32) (*recordv1.Plan, error) { return p, nil },
		Tested: &gate.Tested{Component: "stock", Version: "3", EvidenceOf: func(r verdict.Result) (gate.Evidence, error) { return evidence(results[r.Run-1]), nil }},
	})
	for run := len(results); run > 0; run-- {
		words := strings.Fields(results[run-1])
		at := time.Unix(int64(run), 0)
		require.NoError(t, g.Add(verdict.Result{
			Key: "k", Run: int64(run), Phase: recordv1.Phase_PHASE_DONE, Status: recordv1.Status(recordv1.Status_value["STATUS_"+strings.ToUpper(words[1])]),
			Setup: verdict.Setup{Environment: words[0]}, Submitted: at, Ended: at, RunFinished: true, CutShort: strings.Contains(results[run-1], "cut"),
		}))
	}
	return g
}

func decideForVersion3(t *testing.T, history string) string {
	response := gateForVersion3(t, history).Decide()
	if response.GetOpen() {
		return "open"
	}
	if response.GetPending() {
		return "pending: " + response.GetEntries()[0].GetState()
	}
	return response.GetEntries()[0].GetState()
}

func TestHistoriesOfAVersion(t *testing.T) {
	for history, want := range map[string]string{
		"dev passed spans=3":             "open",
		"dev passed manifest=3":          "open",
		"dev passed spans= manifest=3":   "open",
		"dev passed spans=3 manifest=":   "open",
		"dev passed spans=3 manifest=3":  "open",
		"dev passed spans=3 way=branch":  "open",
		"dev passed likely":              "pending: no version",
		"dev passed spans= likely":       "pending: no version",
		"dev passed manifest=3 way=slim": "pending: no version",
		"dev passed spans=2 likely":      "pending: other version",
		"dev passed manifest=v3":         "pending: other version",
		"dev passed spans=2 manifest=1":  "pending: other version",
		"dev passed spans=2+3":           "pending: mixed versions",
		"dev passed spans=+3":            "pending: mixed versions",
		"dev passed manifest=3+2":        "pending: mixed versions",
		"dev passed spans=3 manifest=2":  "versions disagree",
		"dev passed spans=2 manifest=3":  "versions disagree",
		"dev passed spans=3 lost":        "pending: spans lost",
		"dev passed manifest=3 lost":     "pending: spans lost",
		"dev failed spans=3 lost":        "failed",
		"dev passed spans=3 cut":         "cut short",

		"dev passed spans=2+3 manifest=3":                   "pending: mixed versions",
		"dev passed spans=3 manifest=3 way=WireMock":        "pending: mock",
		"dev passed spans=3, dev failed spans=4 likely":     "open",
		"dev passed spans=3, dev passed spans=3+4":          "open",
		"dev passed spans=3, acc failed spans=3 way=mock":   "open",
		"dev passed spans=3, acc failed":                    "open",
		"dev passed spans=3, acc offline likely":            "offline",
		"dev passed spans=3, acc failed spans=2+3":          "failed",
		"dev passed spans=3, acc passed spans=2 manifest=3": "versions disagree",
		"dev passed spans=2 manifest=3, dev passed spans=3": "open",
		"dev failed spans=3, dev passed spans=3":            "open",
		"dev failed spans=3, acc passed spans=3":            "failed",

		"dev failed spans=3, dev passed spans=4, acc passed spans=3":   "failed",
		"dev failed spans=3, dev passed spans=3+4, acc passed spans=3": "failed",
		"dev failed spans=3, dev passed likely, acc passed spans=3":    "failed",
	} {
		assert.Equal(t, want, decideForVersion3(t, history), history)
	}
}

func TestNoSpanIsNotASpanWithNoVersion(t *testing.T) {
	for history, want := range map[string]string{
		"dev passed way=branch":        "and it sent none for this scenario",
		"dev passed spans= way=branch": "and none has a service.version",
	} {
		assert.Contains(t, gateForVersion3(t, history).Decide().GetEntries()[0].GetDetail(), want)
	}
}
