package godogsteps

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"runtime/debug"
	"unsafe"

	"github.com/cucumber/godog"
	"github.com/cucumber/godog/formatters"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/stepsdk/internal/execution"
)

// This file is all that reaches into godog's private fields. Its API gives no way to
// learn a step's keyword, or whether a before-hook has failed before the first step
// runs. Mount touches every such field, so a godog that has changed them stops start-up.

// unsupported says that the program was built with a godog whose private field is not as expected.
func unsupported(field string) error {
	return fmt.Errorf("godog %s cannot be served, as its field %s has changed; use godog 0.15.1 or 0.16", godogVersion(), field)
}

func godogVersion() string {
	const unknown = "of this version"
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return unknown
	}
	for _, module := range build.Deps {
		if module.Path != "github.com/cucumber/godog" {
			continue
		}
		if module.Replace != nil {
			return module.Replace.Version + " from " + module.Replace.Path
		}
		return module.Version
	}
	return unknown
}

// field returns a settable field of the struct that a pointer points to.
func field(pointer reflect.Value, name string) reflect.Value {
	f := pointer.Elem().FieldByName(name)
	if !f.IsValid() {
		panic(unsupported(name))
	}
	return reflect.NewAt(f.Type(), unsafe.Pointer(f.UnsafeAddr())).Elem()
}

// take returns a field's value, and leaves it zero.
func take[V any](pointer reflect.Value, name string) V {
	f := field(pointer, name)
	value, ok := f.Interface().(V)
	if !ok {
		panic(unsupported(name))
	}
	f.SetZero()
	return value
}

// registration is what initializers have given to godog.
type registration struct {
	steps      []definition
	before     []godog.BeforeScenarioHook
	after      []godog.AfterScenarioHook
	beforeStep []godog.BeforeStepHook
	afterStep  []godog.AfterStepHook
}

// definition is one of godog's step definitions.
type definition struct {
	own   reflect.Value
	step  formatters.StepDefinition
	regex string
}

func (d definition) isSame(other definition) bool {
	return d.regex == other.regex && d.step.Keyword == other.step.Keyword
}

// source returns the place where the step was registered.
func (d definition) source() (file string, line int) {
	return field(d.own, "File").String(), int(field(d.own, "Line").Int())
}

// takeFrom moves what was registered with a context into the registration.
func (r *registration) takeFrom(sc *godog.ScenarioContext) {
	suite := field(reflect.ValueOf(sc), "suite")
	steps := reflect.ValueOf(take[any](suite, "steps"))
	for i := range steps.Len() {
		step := field(steps.Index(i), "StepDefinition").Interface().(formatters.StepDefinition)
		r.steps = append(r.steps, definition{steps.Index(i), step, step.Expr.String()})
	}
	r.before = append(r.before, take[[]godog.BeforeScenarioHook](suite, "beforeScenarioHandlers")...)
	r.after = append(r.after, take[[]godog.AfterScenarioHook](suite, "afterScenarioHandlers")...)
	r.beforeStep = append(r.beforeStep, take[[]godog.BeforeStepHook](suite, "beforeStepHandlers")...)
	r.afterStep = append(r.afterStep, take[[]godog.AfterStepHook](suite, "afterStepHandlers")...)
}

// shareRegexes lets go of a scenario's own compiled patterns, which would be most of its memory while it waits.
func (r *registration) shareRegexes(with []definition) {
	for i := range min(len(r.steps), len(with)) {
		if d := &r.steps[i]; d.regex == with[i].regex {
			d.step.Expr = with[i].step.Expr
			field(d.own, "StepDefinition").Set(reflect.ValueOf(d.step))
		}
	}
}

// install gives a context these steps.
func install(sc *godog.ScenarioContext, steps []definition) {
	list := field(field(reflect.ValueOf(sc), "suite"), "steps")
	for _, step := range steps {
		list.Set(reflect.Append(list, step.own))
	}
}

// takeLog returns what godog's TestingT has logged, and the messages of its failed checks.
// It clears the verdict, which would stick to every later step.
func takeLog(t godog.TestingT) (log, failures []string) {
	own := reflect.ValueOf(t)
	take[bool](own, "failed")
	take[bool](own, "skipped")
	return take[[]string](own, "logMessages"), take[[]string](own, "failMessages")
}

// list runs the suite's initializer, keeps what it registers, and returns all of a scenario's steps.
func (m *mount) list() (steps []definition, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("registering the godog steps: %v", cause)
		}
	}()
	godog.TestSuite{
		TestSuiteInitializer: func(suite *godog.TestSuiteContext) {
			if m.initializeSuite != nil {
				m.initializeSuite(suite)
			}
			m.beforeSuite = take[[]func()](reflect.ValueOf(suite), "beforeSuiteHandlers")
			m.afterSuite = take[[]func()](reflect.ValueOf(suite), "afterSuiteHandlers")
			m.shared.takeFrom(suite.ScenarioContext())
		},
		ScenarioInitializer: func(sc *godog.ScenarioContext) {
			steps = m.register(sc).steps
			m.listed = steps
			for _, step := range steps {
				step.source()
			}
			sc.After(checkTestingT)
		},
		Options: oneStep(),
	}.Run()
	if steps == nil {
		return nil, errors.New("the godog initializer registers no step")
	}
	return steps, nil
}

// checkTestingT must be an after-hook: godog would swallow its panic in any other.
func checkTestingT(ctx context.Context, _ *godog.Scenario, _ error) (context.Context, error) {
	takeLog(godog.T(ctx))
	return ctx, nil
}

// oneStep returns the options of a silent run of one scenario with one step.
func oneStep() *godog.Options {
	return &godog.Options{
		Format: "progress", Output: io.Discard,
		FeatureContents: []godog.Feature{{Name: "stepmesh", Contents: []byte("Feature:\nScenario:\n* step")}},
	}
}

var keywordTypes = map[formatters.Keyword]stepv1.KeywordType{
	formatters.Given: stepv1.KeywordType_KEYWORD_TYPE_GIVEN,
	formatters.When:  stepv1.KeywordType_KEYWORD_TYPE_WHEN,
	formatters.Then:  stepv1.KeywordType_KEYWORD_TYPE_THEN,
}

// pattern describes the step for the manifest. Its file is named from where the initializer is.
func (d definition) pattern(initializer any) *stepv1.Pattern {
	function := runtime.FuncForPC(reflect.ValueOf(initializer).Pointer())
	anchor, _ := function.FileLine(function.Entry())
	file, line := d.source()
	at := execution.Locate(function.Name(), file, line)
	if relative, err := filepath.Rel(filepath.Dir(anchor), file); err == nil {
		at.File = path.Join(path.Dir(at.GetFile()), filepath.ToSlash(relative))
	}
	p := &stepv1.Pattern{
		Kind: stepv1.PatternKind_PATTERN_KIND_REGULAR_EXPRESSION, Source: d.regex, KeywordType: keywordTypes[d.step.Keyword], Location: at,
	}
	p.Table, p.DocString = trailing(reflect.TypeOf(d.step.Handler), d.step.Expr)
	return p
}

func trailing(handler reflect.Type, regex *regexp.Regexp) (table, docString stepv1.Need) {
	taken := handler.NumIn()
	if taken > 0 && handler.In(0).Implements(reflect.TypeFor[context.Context]()) {
		taken--
	}
	switch {
	case taken <= regex.NumSubexp():
		return stepv1.Need_NEED_NONE, stepv1.Need_NEED_NONE
	case handler.In(handler.NumIn()-1) == reflect.TypeFor[*godog.Table]():
		return stepv1.Need_NEED_REQUIRED, stepv1.Need_NEED_NONE
	}
	return stepv1.Need_NEED_NONE, stepv1.Need_NEED_REQUIRED
}
