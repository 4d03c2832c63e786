package runner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"sync"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
)

// featureTexts holds a run's files for the hooks that read them. An instance gets each text once, so a large file is not sent with each of its scenarios.
type featureTexts struct {
	mu sync.Mutex
	// byURI is nil until a hook needs one.
	byURI     map[string]featureText
	delivered map[delivery]bool
}

type featureText struct {
	text, hash string
	generated  bool
}

type delivery struct{ startupID, uri string }

func deliveryOf(call engine.Call) delivery {
	return delivery{call.Sent.GetExecution().GetStartupId(), call.Request.GetScenario().GetUri()}
}

func (w *worker) addFeatureText(ctx context.Context, call engine.Call) error {
	feature := call.Request.GetScenario().GetFeature()
	if !call.ReadsFeature || feature == nil {
		return nil
	}
	f := &w.features
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.load(ctx, w.record.Runs, w.claim.Run); err != nil {
		return err
	}
	file := f.byURI[call.Request.GetScenario().GetUri()]
	feature.TextHash = file.hash
	feature.Generated = file.generated
	if !f.delivered[deliveryOf(call)] {
		feature.Text = file.text
	}
	return nil
}

func (f *featureTexts) load(ctx context.Context, runs Runs, run int64) error {
	if f.byURI != nil {
		return nil
	}
	sources, err := runs.Sources(ctx, run)
	if err != nil {
		return err
	}
	f.byURI = map[string]featureText{}
	f.delivered = map[delivery]bool{}
	for _, source := range sources {
		text := cmp.Or(source.GetGherkin(), source.GetText())
		sum := sha256.Sum256([]byte(text))
		f.byURI[source.GetUri()] = featureText{text: text, hash: hex.EncodeToString(sum[:]), generated: text != source.GetText()}
	}
	return nil
}

// noteDelivered is for a call that has a result. One that was asked again may have been joined to an earlier request, and not been read.
func (f *featureTexts) noteDelivered(call engine.Call) {
	if !call.First || call.Request.GetScenario().GetFeature().GetText() == "" {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.delivered[deliveryOf(call)] = true
}

// findHolders gives an after-run hook to each instance that holds something of the run.
func (w *worker) findHolders(ctx context.Context, route engine.Route) (engine.Event, error) {
	instances, err := w.record.Journal.HoldingInstances(ctx, w.claim.Run, w.claim.Copy, plan.Owner(route.Ahead[0]).GetTeam())
	if err != nil {
		return nil, err
	}
	return engine.Rerouted{Replanned: plan.ForInstances(route.Position, instances)}, nil
}
