package stepsdk

import (
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// Option sets something about one step or hook.
type Option struct {
	name string
	err  error
	step func(*stepv1.Pattern)
	hook func(*stepv1.Hook)
}

func (o Option) onStep(p *stepv1.Pattern) error {
	if o.step == nil {
		return fmt.Errorf("%s is an option for hooks, not for steps", o.name)
	}
	o.step(p)
	return o.err
}

func (o Option) onHook(h *stepv1.Hook) error {
	if o.hook == nil {
		return fmt.Errorf("%s is an option for steps, not for hooks", o.name)
	}
	o.hook(h)
	if kind := h.GetKind(); h.GetTags() != "" && (kind == stepv1.HookKind_HOOK_KIND_BEFORE_RUN || kind == stepv1.HookKind_HOOK_KIND_AFTER_RUN) {
		return errors.New("a run has no tags, so its hooks take none")
	}
	return o.err
}

// Repeatable says that running the step or hook twice does no harm. Only such a
// step can follow "within", and only such a one is sent to another instance when
// nobody can tell whether it ran.
func Repeatable() Option {
	return Option{
		step: func(p *stepv1.Pattern) { p.Repeatable = true },
		hook: func(h *stepv1.Hook) { h.Repeatable = true },
	}
}

// Timeout gives the step or hook a time limit of its own, in place of the run's.
func Timeout(limit time.Duration) Option {
	o := Option{
		step: func(p *stepv1.Pattern) { p.Timeout = durationpb.New(limit) },
		hook: func(h *stepv1.Hook) { h.Timeout = durationpb.New(limit) },
	}
	if limit < time.Millisecond {
		o.err = fmt.Errorf("a timeout of %v is too short; write it as in Timeout(30 * time.Second)", limit)
	}
	return o
}

// Regexp makes the step's pattern a regular expression, though it is not anchored.
func Regexp() Option { return kind("Regexp", stepv1.PatternKind_PATTERN_KIND_REGULAR_EXPRESSION) }

// Expression makes the step's pattern a Cucumber Expression, though it starts with ^ or ends with $.
func Expression() Option {
	return kind("Expression", stepv1.PatternKind_PATTERN_KIND_CUCUMBER_EXPRESSION)
}

func kind(name string, kind stepv1.PatternKind) Option {
	return Option{name: name, step: func(p *stepv1.Pattern) { p.Kind = kind }}
}

// Tags limits a hook to the scenarios that a tag expression selects.
func Tags(expression string) Option {
	return Option{name: "Tags", hook: func(h *stepv1.Hook) { h.Tags = expression }}
}

// Named gives a hook a name for reports. The name also tells a newer build's hook
// for the same one, when a scenario waits through a deployment.
func Named(name string) Option {
	return Option{name: "Named", hook: func(h *stepv1.Hook) { h.Name = name }}
}
