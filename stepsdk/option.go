package stepsdk

import (
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
	"github.com/stepmesh/stepmesh/stepsdk/internal/glue"
)

// Option sets something about one step or hook.
type Option glue.Sealed

func option(o glue.Option) Option { return Option(glue.Seal(o)) }

// Repeatable says that running the step or hook twice does no harm. Only such a
// step can follow "within", and only such a one is sent to another instance when
// nobody can tell whether it ran.
func Repeatable() Option {
	return option(glue.Option{
		Step: func(p *stepv1.Pattern) { p.Repeatable = true },
		Hook: func(h *stepv1.Hook) { h.Repeatable = true },
	})
}

// Timeout gives the step or hook a time limit of its own, in place of the run's.
func Timeout(limit time.Duration) Option {
	o := glue.Option{
		Step: func(p *stepv1.Pattern) { p.Timeout = durationpb.New(limit) },
		Hook: func(h *stepv1.Hook) { h.Timeout = durationpb.New(limit) },
	}
	if limit < time.Millisecond {
		o.Err = fmt.Errorf("a timeout of %v is too short; write it as in Timeout(30 * time.Second)", limit)
	}
	return option(o)
}

// DefinedAt says where a step or hook is written, for a program that makes them from a file.
func DefinedAt(file string, line int) Option {
	at := &stepv1.Location{File: file, Line: uint32(line)}
	return option(glue.Option{
		Step: func(p *stepv1.Pattern) { p.Location = at },
		Hook: func(h *stepv1.Hook) { h.Location = at },
	})
}

// Regexp makes the step's pattern a regular expression, though it is not anchored.
func Regexp() Option { return kind("Regexp", stepv1.PatternKind_PATTERN_KIND_REGULAR_EXPRESSION) }

// Expression makes the step's pattern a Cucumber Expression, though it starts with ^ or ends with $.
func Expression() Option {
	return kind("Expression", stepv1.PatternKind_PATTERN_KIND_CUCUMBER_EXPRESSION)
}

func kind(name string, kind stepv1.PatternKind) Option {
	return option(glue.Option{Name: name, Step: func(p *stepv1.Pattern) { p.Kind = kind }})
}

// Tags limits a hook to the scenarios that a tag expression selects.
func Tags(expression string) Option {
	return option(glue.Option{Name: "Tags", Hook: func(h *stepv1.Hook) { h.Tags = expression }})
}

// Named gives a hook a name for reports. The name also tells a newer build's hook
// for the same one, when a scenario waits through a deployment.
func Named(name string) Option {
	return option(glue.Option{Name: "Named", Hook: func(h *stepv1.Hook) { h.Name = name }})
}

// Description tells the authors of scenarios what the step does.
func Description(text string) Option {
	return option(glue.Option{Name: "Description", Step: func(p *stepv1.Pattern) { p.Description = text }})
}

// Examples shows authors how to write the step. One that does not match the pattern stops start-up.
func Examples(sentences ...string) Option {
	return option(glue.Option{Name: "Examples", Step: func(p *stepv1.Pattern) { p.Examples = append(p.Examples, sentences...) }})
}

// AnyKey is a [Key] of any type.
type AnyKey interface{ Name() string }

func names(keys []AnyKey) []string {
	var all []string
	for _, key := range keys {
		all = append(all, key.Name())
	}
	return all
}

// Needs says which session keys the step reads, so that "stepmesh check" can find a
// scenario in which nothing sets them first.
func Needs(keys ...AnyKey) Option {
	return option(glue.Option{Name: "Needs", Step: func(p *stepv1.Pattern) { p.Needs = append(p.Needs, names(keys)...) }})
}

// Provides says which session keys the step or hook sets.
func Provides(keys ...AnyKey) Option {
	return option(glue.Option{
		Step: func(p *stepv1.Pattern) { p.Provides = append(p.Provides, names(keys)...) },
		Hook: func(h *stepv1.Hook) { h.Provides = append(h.Provides, names(keys)...) },
	})
}

// Deprecated keeps the step working, while "stepmesh check" tells its users what to write instead.
func Deprecated(replacement string) Option {
	return option(glue.Option{Name: "Deprecated", Step: func(p *stepv1.Pattern) { p.Deprecation = &stepv1.Deprecation{Replacement: replacement} }})
}

// Shared says that the step comes from a library which other teams may mount too. Their shared
// twins are then no conflict, and a scenario chooses a team. [Team.MountShared] marks a whole library.
func Shared() Option {
	return option(glue.Option{Name: "Shared", Step: func(p *stepv1.Pattern) { p.Shared = true }})
}

// YieldTo hands the step over to another team. From the moment that team publishes
// a pattern for a sentence, it owns that sentence; until then this step does.
func YieldTo(team string) Option {
	return option(glue.Option{Name: "YieldTo", Err: registry.CheckName("a team", team), Step: func(p *stepv1.Pattern) { p.YieldsTo = team }})
}
