package report

import (
	"testing"

	"github.com/stretchr/testify/assert"

	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

func TestMessagesGiveNumbersAsWritten(t *testing.T) {
	step := &recordv1.Step{Text: "nach 1,5 Tagen Noor zahlt 1.250,50 für 2,5", Language: "de"}
	b := &recordv1.Binding{Text: "Noor zahlt 1250.50 für 2.5"}
	for _, g := range []*stepv1.Group{{Value: new("Noor")}, {Value: new("1250.50"), Start: 11}, {Value: new("2.5"), Start: 24}} {
		b.Arguments = append(b.Arguments, &stepv1.Argument{Group: g})
	}
	got := map[int]string{}
	for _, a := range arguments(step, b).Arguments {
		got[*a.Group.Start] = *a.Group.Value
	}
	assert.Equal(t, map[int]string{15: "Noor", 26: "1.250,50", 39: "2,5"}, got)
}
