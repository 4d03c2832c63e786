package messaging_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/stepsdk/steptest"
)

func TestARequestWithNoReplyHasAnUnknownOutcome(t *testing.T) {
	for name, system := range map[string]shop{
		"dropped": func(*bench, got) (int, string) { panic(http.ErrAbortHandler) },
		"hanging": func(_ *bench, r got) (int, string) {
			<-r.Context().Done()
			return http.StatusOK, ""
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, end := newBench(t, system, "team: trade\n", "team: trade\ntimeout: 1s\n").ending("rest")
			defer end()
			assert.Equal(t, steptest.Unknown, s.Try(sendsOrder).Status)
		})
	}
}

func TestAReplyThatIsAwaitedInVainLeavesTheScenarioUnknown(t *testing.T) {
	s, end := newBench(t, func(b *bench, r got) (int, string) {
		b.call("/supplier", r.body)
		<-r.Context().Done()
		return http.StatusOK, ""
	}, "team: trade\n", "team: trade\ntimeout: 2s\n").ending("rest")
	s.Step(sendsOrder)
	assert.Equal(t, steptest.TimedOut, s.Try(receivesReceipt).Status)
	assert.Regexp(t, `mapping.yaml:\d+: unknown\nno reply to "Order"`, end())
}
