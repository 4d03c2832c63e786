package builtin

import (
	"fmt"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/reference"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// NoConsumer is the id of the step that names a message for which no consumer's span will come. ExpectsNoConsumer is its text, up to the name.
const (
	NoConsumer        = "expects-no-consumer"
	ExpectsNoConsumer = "Stepmesh expects no traced consumer of"
)

func noConsumerPattern() *stepv1.Pattern {
	return &stepv1.Pattern{
		Id: NoConsumer, Kind: stepv1.PatternKind_PATTERN_KIND_CUCUMBER_EXPRESSION, Source: ExpectsNoConsumer + " {string}",
		Description: "Lets later checks on the trace go on without a consumer's span for a message. Name its producer span, its queue or its topic.",
		Repeatable:  true, Table: stepv1.Need_NEED_NONE, DocString: stepv1.Need_NEED_NONE, Location: place,
	}
}

// UntracedMessage returns the name in such a step, and "" for any other step.
func UntracedMessage(step *recordv1.Step) string {
	bindings := step.GetBindings()
	if len(bindings) != 1 || bindings[0].GetTeam() != Team || bindings[0].GetDefinitionId() != NoConsumer {
		return ""
	}
	return reference.Arguments(step)[0]
}

func vetNoConsumer(step *recordv1.Step) error {
	name := reference.Arguments(step)[0]
	if name == "" || hasReference(name) || step.GetTable() != nil || step.GetDocString() != nil {
		return fmt.Errorf("%w: it takes the name of one span, queue or topic, with no reference, table or doc string", ErrMiswritten)
	}
	return nil
}
