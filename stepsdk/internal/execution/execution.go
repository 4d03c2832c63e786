// Package execution runs one handler: its time limit, its session, and the evidence
// that it leaves. Step services and steptest both run handlers through it.
package execution

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/stepmesh/stepmesh/internal/duration"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// Grace is how long a handler has to return once its time is up.
const Grace = 3 * time.Second

// Handler is the code of a step or hook.
type Handler func(*Execution) error

// Executor runs the handlers of one team.
type Executor struct {
	transport http.RoundTripper
	recent    recentMasks
}

// NewExecutor returns an executor whose handlers make their HTTP calls through base.
func NewExecutor(base http.RoundTripper) *Executor {
	return &Executor{transport: tracedTransport(cmp.Or(base, http.DefaultTransport))}
}

// Execution is one run of a handler. Its methods are safe for concurrent use, and
// have no effect on the result once that is made.
type Execution struct {
	request  *stepv1.ExecuteRequest
	executor *Executor
	ctx      context.Context
	// narrowed stands in for ctx while a part of the handler has less time.
	narrowed atomic.Pointer[context.Context]
	// ended is when the handler returned. Its goroutine sets it, and then says that it has returned.
	ended time.Time

	mu sync.Mutex
	// delegate is the sentence that the step is handed on as.
	delegate string
	// verdict is set by a handler that ends as neither passed nor failed.
	verdict   stepv1.Outcome
	reason    string
	failures  []string
	errorType string
	stack     string
	masks     []string
	hadEffect *bool
	session   session
	evidence  evidence
}

type contextKey struct{}

// From returns the execution that ctx belongs to, or nil.
func From(ctx context.Context) *Execution {
	e, _ := ctx.Value(contextKey{}).(*Execution)
	return e
}

// Report is what came of running a handler.
type Report struct {
	Result *stepv1.Result
	// Began and Ended have monotonic readings. An abandoned handler counts as ended when it was given up.
	Began, Ended time.Time
	// Returned closes when the team's code has returned. Only with an abandoned result can it still be open.
	Returned <-chan struct{}
}

// Run runs a handler and always gives a result. Cancelling ctx asks the handler to stop.
func (x *Executor) Run(ctx context.Context, request *stepv1.ExecuteRequest, name string, handler Handler) Report {
	e := &Execution{request: request, executor: x}
	limit := request.GetTimeout().AsDuration()
	var cancel context.CancelFunc
	var abandon <-chan time.Time
	if limit > 0 {
		ctx, cancel = context.WithTimeout(ctx, limit)
		abandon = time.After(limit + Grace)
	} else {
		ctx, cancel = context.WithCancel(ctx)
	}
	defer cancel()
	ctx, span := startSpan(context.WithValue(ctx, contextKey{}, e), request.GetTraceparent(), name)
	e.ctx = ctx

	returned := make(chan struct{})
	report := Report{Began: time.Now(), Returned: returned}
	go e.call(handler, returned)
	abandoned := false
	select {
	case <-returned:
		report.Ended = e.ended
	case <-abandon:
		abandoned = true
		report.Ended = time.Now()
	}
	report.Result = e.judge(limit, abandoned)
	endSpan(span, report.Result)
	e.complete(report.Result)
	return report
}

func (e *Execution) call(handler Handler, returned chan<- struct{}) {
	defer close(returned)
	normally := false
	defer func() {
		e.ended = time.Now()
		if cause := recover(); cause != nil {
			e.fail(fmt.Sprint("panic: ", cause), "panic", callers())
		} else if !normally && !e.decided() {
			e.Fail("the step ended its goroutine without a result")
		}
	}()
	if err := handler(e); err != nil {
		e.fail(err.Error(), fmt.Sprintf("%T", err), "")
	}
	normally = true
}

// Request returns what the coordinator sent. Nothing may change it.
func (e *Execution) Request() *stepv1.ExecuteRequest { return e.request }

// Context ends with the execution, and carries its trace.
func (e *Execution) Context() context.Context {
	if narrowed := e.narrowed.Load(); narrowed != nil {
		return *narrowed
	}
	return e.ctx
}

// Narrow has [Execution.Context] end after a limit, until restore is called.
func (e *Execution) Narrow(limit time.Duration) (restore func()) {
	ctx, cancel := context.WithTimeout(e.ctx, limit)
	e.narrowed.Store(&ctx)
	return func() {
		e.narrowed.Store(nil)
		cancel()
	}
}

// Fail marks the execution as failed, at the team's own calling line.
func (e *Execution) Fail(message string) { e.fail(message, "assertion", callers()) }

// FailAt marks the execution as failed, at a line of a file that is no code.
func (e *Execution) FailAt(place, message string) { e.fail(message, "assertion", place) }

func (e *Execution) fail(message, errorType, stack string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.failures) == 0 {
		e.errorType = errorType
		e.stack = stack
	}
	if len(e.failures) < maxFailures {
		e.failures = append(e.failures, cmp.Or(message, "the step failed, and gave no reason"))
	}
}

// Failed says whether anything has failed the execution yet.
func (e *Execution) Failed() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.failures) > 0
}

func (e *Execution) decided() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.failures) > 0 || e.verdict != stepv1.Outcome_OUTCOME_UNSPECIFIED
}

// Conclude gives the execution an outcome other than passed. A failure wins over any but an unknown outcome.
func (e *Execution) Conclude(outcome stepv1.Outcome, reason string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.verdict = outcome
	e.reason = reason
}

// SetEffect says whether a change that the handler has sent was accepted.
func (e *Execution) SetEffect(had bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.hadEffect = &had
}

// FailNow fails the execution and ends the calling goroutine.
func (e *Execution) FailNow() {
	if !e.Failed() {
		e.Fail("")
	}
	runtime.Goexit()
}

func (e *Execution) judge(limit time.Duration, abandoned bool) *stepv1.Result {
	e.mu.Lock()
	defer e.mu.Unlock()
	r := &stepv1.Result{Outcome: cmp.Or(e.verdict, stepv1.Outcome_OUTCOME_PASSED), Message: e.reason, Abandoned: abandoned, Delegate: e.delegate}
	r.HadEffect = e.hadEffect
	if len(e.failures) > 0 {
		r.Outcome = stepv1.Outcome_OUTCOME_FAILED
		r.Message = strings.Join(e.failures, "\n")
		r.ErrorType = e.errorType
		r.Stack = e.stack
	}
	switch {
	case errors.Is(e.ctx.Err(), context.DeadlineExceeded) || abandoned:
		r.Outcome = stepv1.Outcome_OUTCOME_TIMED_OUT
		r.Message = timeoutMessage(limit, abandoned, r.GetMessage())
	// An assertion keeps only the text of the error that it was given.
	case e.ctx.Err() != nil && strings.Contains(r.GetMessage(), context.Canceled.Error()):
		r.Outcome = stepv1.Outcome_OUTCOME_CANCELLED
	}
	// A retry or a rerun would repeat any other outcome.
	if e.verdict == stepv1.Outcome_OUTCOME_UNKNOWN {
		r.Outcome = e.verdict
	}
	return r
}

func timeoutMessage(limit time.Duration, abandoned bool, said string) string {
	message := "the step took longer than its timeout of " + duration.Format(limit)
	switch {
	case abandoned:
		return strings.TrimSpace(message + ". Its handler has not returned, and may still have an effect\n" + said)
	case said == "":
		return message + ", and then ended with no error"
	default:
		return message + ": " + said
	}
}

func endSpan(span trace.Span, result *stepv1.Result) {
	if o := result.GetOutcome(); o == stepv1.Outcome_OUTCOME_FAILED || o == stepv1.Outcome_OUTCOME_TIMED_OUT {
		span.SetStatus(codes.Error, result.GetMessage())
	}
	span.End()
}

// complete adds the session and the evidence to a result. It hides no secret, as the coordinator does that.
func (e *Execution) complete(result *stepv1.Result) {
	e.endOpenSpans()
	e.mu.Lock()
	defer e.mu.Unlock()
	result.Reads = e.session.reads
	result.Changes = e.session.changes
	result.Evidence = e.evidence.collect()
	e.session = session{}
	e.evidence = evidence{}
	e.addMasks(result)
	cut(result)
}
