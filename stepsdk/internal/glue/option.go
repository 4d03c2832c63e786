package glue

import (
	"errors"
	"fmt"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// Option changes a step or a hook. It has no function for one that it does not suit.
type Option struct {
	Name string
	Err  error
	Step func(*stepv1.Pattern)
	Hook func(*stepv1.Hook)
}

// Sealed is an option with nothing exported, for package stepsdk to name.
type Sealed struct{ option Option }

// Seal hides an option's fields.
func Seal(o Option) Sealed { return Sealed{o} }

// OnStep applies the option to a pattern.
func (s Sealed) OnStep(p *stepv1.Pattern) error {
	if s.option.Step == nil {
		return fmt.Errorf("%s is an option for hooks, not for steps", s.option.Name)
	}
	s.option.Step(p)
	return s.option.Err
}

// OnHook applies the option to a hook.
func (s Sealed) OnHook(h *stepv1.Hook) error {
	if s.option.Hook == nil {
		return fmt.Errorf("%s is an option for steps, not for hooks", s.option.Name)
	}
	s.option.Hook(h)
	if kind := h.GetKind(); h.GetTags() != "" && (kind == stepv1.HookKind_HOOK_KIND_BEFORE_RUN || kind == stepv1.HookKind_HOOK_KIND_AFTER_RUN) {
		return errors.New("a run has no tags, so its hooks take none")
	}
	return errors.Join(s.option.Err, registry.CheckHookKeys(h))
}
