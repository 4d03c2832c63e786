package wiring

import (
	"context"
	"runtime"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/publish"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/runner"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/tracing"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/conclude"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/results"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/choose"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/holds"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/local"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/pipelines"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/published"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/scheduler"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/served"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/submit"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/turns"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// jobs holds the parts that the services and the chores share.
type jobs struct {
	results      *results.Reader
	closer       *conclude.Closer
	rules        *environments.Rules
	environments *environments.Shared
	chooser      *choose.Chooser
	policy       *submit.Policy
	recorder     *submit.Recorder
	submitter    *submit.Served
	served       *served.Executor
	published    *published.Runs
	holds        *holds.Holds
	scheduler    *scheduler.Scheduler
	// heavy bounds the requests that hold many files at once.
	heavy turns.Turns
}

func (c *Coordinator) wireJobs(url string) {
	st := c.store
	j := &c.jobs
	steps := runner.New(st, c.bus, time.Duration(c.settings.Sweep))
	export := func(ctx context.Context, run *recordv1.Run) *tracing.Exporter { return c.backend.Export(ctx, st, run) }
	observer := tracing.NewObserver(st)

	// What comes of a run.
	j.results = &results.Reader{
		Runs: st.Runs, Queue: st.Queue, Journal: st.Journal, Spans: st.Spans, Manifests: st.Manifests, Causes: st.Failures, History: st.History, URL: url,
	}
	c.Notices = &conclude.Notices{Settings: c.settings, Store: st.Notices, Now: st.Now}
	j.closer = &conclude.Closer{Results: j.results, Runs: st.Runs, Coordinators: st.Coordinators, Notices: c.Notices, NoteBreaks: observer.NoteBreaks}
	c.Publishing = &publish.Source{Runs: st.Runs, Journal: st.Journal, Manifests: st.Manifests, Outcomes: st.Published, Spans: st.Spans}
	c.HoldNotices = &conclude.Holds{Results: j.results, Journal: st.Journal, Notices: c.Notices}

	// A run of this process.
	launcher := &environments.Launcher{
		Dir: c.dir, Memory: st.Manifests, Runs: st.Runs, Coordinators: st.Coordinators, NewReceiver: c.newReceiver, Describe: report.Copy,
	}
	j.recorder = &submit.Recorder{Runs: st.Runs, Quarantines: st.Quarantines, Now: st.Now}
	c.Executor = &local.Executor{
		Submitter: &submit.Local{Launcher: launcher, Bus: c.bus, Recorder: j.recorder, Copies: int(c.settings.Copies), OTLPListen: string(c.settings.OTLPListen)},
		Launcher:  launcher, Runner: steps, Bus: c.bus, Results: j.results, Closer: j.closer, Export: export,
		NoteBreaks: observer.NoteBreaks, NoteLastLosses: observer.NoteLastLosses,
		Runs: st.Runs, Journal: st.Journal, Overruns: st.Overruns, Coordinators: st.Coordinators, SharedRecord: st.Shared(), Now: st.Now,
	}

	// The runs of a shared coordinator. For a command it has no environment, and so starts none.
	j.heavy = turns.New(max(2, runtime.GOMAXPROCS(0)))
	j.rules = environments.NewRules(c.settings)
	j.environments = environments.NewShared(launcher, j.rules, c.chores)
	j.chooser = &choose.Chooser{Files: st.Files, Traces: st.Traces, Environments: j.environments, Runs: st.Runs, Manifests: st.Manifests, Mappings: c.settings.Mappings}
	c.Gatekeeper = &pipelines.Gatekeeper{
		Runs: st.Runs, Journal: st.Journal, Quarantines: st.Quarantines, Retention: st.Retention, Manifests: st.Manifests, Chooser: j.chooser, Spans: st.Spans,
	}
	j.policy = &submit.Policy{Settings: c.settings, Rules: j.rules}
	j.served = &served.Executor{
		Runner: steps, Bus: c.bus, Environments: j.environments, Closer: j.closer, Export: export, Exporting: c.backend != nil,
		Runs: st.Runs, Queue: st.Queue, Overruns: st.Overruns, Coordinators: st.Coordinators,
	}
	j.submitter = &submit.Served{
		Policy: j.policy, Definitions: st.Definitions, Chooser: j.chooser, Environments: j.environments, Recorder: j.recorder, Heavy: j.heavy,
		Holds: st.Holds, Wake: j.served.Wake,
	}
	j.published = &published.Runs{Recorder: j.recorder, Runs: st.Runs, Journal: st.Journal, Spans: st.Spans, Published: st.Published, Executor: j.served, Now: st.Now}
	j.holds = &holds.Holds{
		Store: st.Holds, Runs: st.Runs, Overruns: st.Overruns, Served: j.environments, Local: launcher, MaxWait: time.Duration(c.settings.MaxWait), Now: st.Now,
	}
	j.scheduler = &scheduler.Scheduler{Definitions: st.Definitions, Submitter: j.submitter, Rules: j.rules, Chores: c.chores, Now: st.Now}
}

func (c *Coordinator) newReceiver(ctx context.Context, port string) (*tracing.Receiver, error) {
	return tracing.NewReceiver(ctx, c.store, c.backend, port, c.jobs.results.ExplainAgain)
}
