package verify

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

const (
	traceID    = "0af7651916cd43dd8448eb211c80319c"
	parentSpan = "b7ad6b7169203331"
	// echoKey is where the conformance team's steps leave their answers.
	echoKey = "echo"
)

// scenario makes the calls of one scenario, as a coordinator would.
type scenario struct {
	*host
	ctx context.Context
	id  string

	mu   sync.Mutex
	sent []string
}

// inScenario runs a test between the team's hooks, and then releases all that it sent.
func (h *host) inScenario(ctx context.Context, test func(*scenario) error) error {
	s := &scenario{host: h, ctx: ctx, id: fresh()}
	err := s.hooks(ctx, stepv1.HookKind_HOOK_KIND_BEFORE_SCENARIO, slices.All)
	if err == nil {
		err = test(s)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), ruleTimeout)
	defer cancel()
	endErr := s.hooks(ctx, stepv1.HookKind_HOOK_KIND_AFTER_SCENARIO, slices.Backward)
	_, releaseErr := h.client.Release(ctx, &stepv1.ReleaseRequest{ExecutionIds: s.sent})
	return cmp.Or(err, endErr, releaseErr)
}

func (s *scenario) hooks(ctx context.Context, kind stepv1.HookKind, order hookOrder) error {
	for _, hook := range order(s.described.GetManifest().GetHooks()) {
		if hook.GetKind() != kind || hook.GetTags() != "" {
			continue
		}
		request, err := s.request(ctx, hook.GetId())
		if err != nil {
			return fmt.Errorf("hook %q: %w", hook.GetName(), err)
		}
		if _, err := outcome(stepv1.Outcome_OUTCOME_PASSED)(s.client.Execute(ctx, request)); err != nil {
			return fmt.Errorf("hook %q: %w", hook.GetName(), err)
		}
	}
	return nil
}

func (s *scenario) request(ctx context.Context, definition string) (*stepv1.ExecuteRequest, error) {
	now, err := s.client.Describe(ctx, &stepv1.DescribeRequest{KnownManifestHash: s.described.GetManifestHash()})
	if err != nil {
		return nil, err
	}
	if now.GetStartupId() != s.described.GetStartupId() {
		return nil, errors.New("the start-up id has changed, so this may be another service")
	}
	execution := &stepv1.Execution{Id: fresh(), StartupId: now.GetStartupId(), Ticket: now.GetTicket()}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sent = append(s.sent, execution.GetId())
	return &stepv1.ExecuteRequest{
		Execution: execution, Environment: cmp.Or(now.GetEnvironment(), "default"), DefinitionId: definition,
		Scenario: &stepv1.Scenario{Id: s.id, Name: "Conformance", Uri: "conformance.feature", Line: 1},
		Timeout:  durationpb.New(time.Minute), Traceparent: "00-" + traceID + "-" + parentSpan + "-01",
	}, nil
}

// step makes the request for a sentence.
func (s *scenario) step(text string) (*stepv1.ExecuteRequest, error) {
	const given = stepv1.KeywordType_KEYWORD_TYPE_GIVEN
	matches, err := s.catalog.Matcher().Match("", text, given)
	if err != nil {
		return nil, err
	}
	if len(matches) == 0 {
		return nil, fmt.Errorf("the team has no step for %q; add it as under \"The conformance team\" in docs/protocol.md", text)
	}
	if len(matches) > 1 {
		return nil, fmt.Errorf("%d of the manifest's patterns match %q, and one must", len(matches), text)
	}
	request, err := s.request(s.ctx, matches[0].GetId())
	if err != nil {
		return nil, err
	}
	request.Step = &stepv1.Step{Text: text, KeywordType: given, Arguments: matches[0].Arguments}
	return request, nil
}

func (s *scenario) send(request *stepv1.ExecuteRequest) (*stepv1.ExecuteResponse, error) {
	return s.client.Execute(s.ctx, request)
}

// change alters a request before it is sent.
type change func(*stepv1.ExecuteRequest)

func (s *scenario) say(text string, changes ...change) (*stepv1.ExecuteResponse, error) {
	request, err := s.step(text)
	if err != nil {
		return nil, err
	}
	for _, apply := range changes {
		apply(request)
	}
	return s.send(request)
}

// echoes says a sentence, which must pass and leave this value.
func (s *scenario) echoes(want any, text string, changes ...change) error {
	result, err := passed(s.say(text, changes...))
	if err != nil {
		return err
	}
	return holds(result.GetChanges()[echoKey], want)
}

func holds(value *stepv1.Value, want any) error {
	wanted, _ := json.Marshal(want)
	if !sameJSON([]byte(value.GetJson()), wanted) {
		return fmt.Errorf("the step set %.200s, not %.200s", cmp.Or(value.GetJson(), "nothing"), wanted)
	}
	return nil
}

func sameJSON(a, b []byte) bool {
	var first, second any
	if err := json.Unmarshal(a, &first); err != nil {
		return false
	}
	if err := json.Unmarshal(b, &second); err != nil {
		return false
	}
	return reflect.DeepEqual(first, second)
}

var passed = outcome(stepv1.Outcome_OUTCOME_PASSED)

// outcome returns a check that a call gave a result with this outcome.
func outcome(want stepv1.Outcome) func(*stepv1.ExecuteResponse, error) (*stepv1.Result, error) {
	return func(reply *stepv1.ExecuteResponse, err error) (*stepv1.Result, error) {
		if err != nil {
			return nil, err
		}
		if reply.GetResult().GetOutcome() != want {
			return reply.GetResult(), fmt.Errorf("the answer is %s, not %s", answer(reply), want)
		}
		return reply.GetResult(), nil
	}
}

// refusal returns a check that a call was refused for this reason.
func refusal(want stepv1.Refusal) func(*stepv1.ExecuteResponse, error) error {
	return func(reply *stepv1.ExecuteResponse, err error) error {
		if err != nil {
			return err
		}
		if reply.GetRefusal() != want {
			return fmt.Errorf("the answer is %s, not %s", answer(reply), want)
		}
		return nil
	}
}

func answer(reply *stepv1.ExecuteResponse) string {
	switch result := reply.GetResult(); {
	case result == nil:
		return reply.GetRefusal().String()
	case result.GetMessage() != "":
		return fmt.Sprintf("%s (%.200s)", result.GetOutcome(), result.GetMessage())
	default:
		return result.GetOutcome().String()
	}
}

type hookOrder func([]*stepv1.Hook) iter.Seq2[int, *stepv1.Hook]
