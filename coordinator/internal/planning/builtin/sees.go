package builtin

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/internal/duration"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// Kind is what a check on the trace asks.
type Kind int

// The kinds of check.
const (
	Exactly Kind = iota
	AtLeast
	AtMost
	// TakeAtMost asks for one span or more, of which none is longer than the limit.
	TakeAtMost
	// Before asks for calls of two sorts, and that all of the first have ended before one of the second begins.
	Before
)

// Check is a "Stepmesh sees" step with its arguments.
type Check struct {
	Kind  Kind
	Spans Filter
	// Count is for the first three kinds, Limit for TakeAtMost, and Later for Before.
	Count int
	Limit time.Duration
	Later Filter
}

// Filter picks spans of components.
type Filter struct {
	// Component is empty for all of them.
	Component string
	// Caller, unless it is empty, is the component of the parent span.
	Caller string
	Failed bool
	Rows   []Row
}

// Row is a value that a span must have.
type Row struct{ Key, Value string }

// The keys of a table that are no attributes.
const (
	KeyName   = "name"
	KeyKind   = "span.kind"
	KeyStatus = "span.status"
)

// SpanKinds holds the values of [KeyKind], from OTLP's number 1 on.
var SpanKinds = []string{"internal", "server", "client", "producer", "consumer"}

// The values of [KeyStatus].
const (
	StatusOK     = "ok"
	StatusFailed = "failed"
)

// sentence is a check's pattern. With a table it has a second one, which ends in "with:".
type sentence struct {
	id, source, description string
	// columns is the width of its table, or 0 if it takes none.
	columns int
	// absence says that more spans can only make it fail.
	absence bool
	read    func(arguments []string) (Check, error)
}

const withTable = "-with"

var sentences = []sentence{
	{
		id: "sees-call", source: "{component} call {component}", columns: 2, read: readCall,
		description: "Waits until the trace shows a call from one component to another.",
	},
	{
		id: "sees-exactly", source: "( exactly) {int} span(s) of {component}", columns: 2, read: readCount(Exactly),
		description: "Counts a component's spans, once the trace is quiet.",
	},
	{
		id: "sees-at-least", source: "at least {int} span(s) of {component}", columns: 2, read: readCount(AtLeast),
		description: "Waits until the trace has that many spans of a component.",
	},
	{
		id: "sees-at-most", source: "at most {int} span(s) of {component}", columns: 2, absence: true, read: readCount(AtMost),
		description: "Counts a component's spans, once the trace is quiet.",
	},
	{
		id: "sees-none", source: "no span(s) of {component}", columns: 2, absence: true, read: readAbsence(false),
		description: "Checks that a component has no such span, once the trace is quiet.",
	},
	{
		id: "sees-no-failure", source: "no failed span(s)", absence: true, read: readAbsence(true),
		description: "Checks that no component's span has failed, once the trace is quiet.",
	},
	{
		id: "sees-no-failure-of", source: "no failed span(s) of {component}", columns: 2, absence: true, read: readAbsence(true),
		description: "Checks that no span of one component has failed, once the trace is quiet.",
	},
	{
		id: "sees-duration", source: "every span of {component} take at most {duration}", columns: 2, read: readLimit,
		description: "Bounds how long a component's spans take, once the trace is quiet. There must be one.",
	},
	{
		id: "sees-order", source: "{component} call {component} before {component} calls {component}", columns: 3, read: readOrder,
		description: "Checks that one call had ended before another began, once the trace is quiet.",
	},
}

func checkPatterns() []*stepv1.Pattern {
	var patterns []*stepv1.Pattern
	add := func(id, source, description string, table stepv1.Need) {
		patterns = append(patterns, &stepv1.Pattern{
			Id: id, Kind: stepv1.PatternKind_PATTERN_KIND_CUCUMBER_EXPRESSION, Source: source, Description: description,
			Repeatable: true, Table: table, DocString: stepv1.Need_NEED_NONE, Location: place,
		})
	}
	for _, s := range sentences {
		source := strings.Replace("Stepmesh sees "+s.source, " ( ", "( ", 1)
		add(s.id, source, s.description, stepv1.Need_NEED_NONE)
		if s.columns > 0 {
			add(s.id+withTable, source+" with:", s.description+" Each row has a name or an attribute, and its value.", stepv1.Need_NEED_REQUIRED)
		}
	}
	return patterns
}

func sentenceOf(id string) (s sentence, found bool) {
	i := slices.IndexFunc(sentences, func(s sentence) bool { return s.id == strings.TrimSuffix(id, withTable) })
	if i < 0 {
		return sentence{}, false
	}
	return sentences[i], true
}

func readCall(arguments []string) (Check, error) {
	return Check{Kind: AtLeast, Count: 1, Spans: callOf(arguments)}, nil
}

func readOrder(arguments []string) (Check, error) {
	return Check{Kind: Before, Spans: callOf(arguments), Later: callOf(arguments[2:])}, nil
}

func callOf(arguments []string) Filter { return Filter{Caller: arguments[0], Component: arguments[1]} }

func readCount(kind Kind) func([]string) (Check, error) {
	return func(arguments []string) (Check, error) {
		count, err := strconv.Atoi(arguments[0])
		if err != nil || count < 0 {
			return Check{}, fmt.Errorf("%.40s is no number of spans", arguments[0])
		}
		if kind == AtLeast && count == 0 {
			return Check{}, errors.New("every trace has at least 0 spans, so the step would check nothing")
		}
		return Check{Kind: kind, Count: count, Spans: Filter{Component: arguments[1]}}, nil
	}
}

func readAbsence(failed bool) func([]string) (Check, error) {
	return func(arguments []string) (Check, error) {
		check := Check{Kind: Exactly, Spans: Filter{Failed: failed}}
		if len(arguments) > 0 {
			check.Spans.Component = arguments[0]
		}
		return check, nil
	}
}

func readLimit(arguments []string) (Check, error) {
	limit, err := duration.Parse(arguments[1])
	return Check{Kind: TakeAtMost, Limit: limit, Spans: Filter{Component: arguments[0]}}, err
}
