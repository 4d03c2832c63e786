package dispatch_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/link/linktest"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

var (
	running    = &stepv1.InspectResponse{Running: true}
	notRunning = &stepv1.InspectResponse{}
	same       = &stepv1.DescribeResponse{StartupId: "first", Ticket: 7, Manifest: &stepv1.Manifest{Team: "bank"}}
	another    = &stepv1.DescribeResponse{StartupId: "second", Manifest: &stepv1.Manifest{Team: "bank"}}
	cancelled  = &stepv1.CancelResponse{}
)

func TestAHandlerMayBeRunningUntilThereIsProof(t *testing.T) {
	noInspect := errors.New("unknown method Inspect")
	for title, c := range map[string]struct {
		answers []any
		want    bool
	}{
		"it runs":                                {[]any{running}, true},
		"it does not, and can no longer start":   {[]any{notRunning, same, cancelled, notRunning}, false},
		"it does not, and could still start":     {[]any{notRunning, same, errBroken}, true},
		"it started before the cancellation":     {[]any{notRunning, same, cancelled, running}, true},
		"the second question gets no answer":     {[]any{notRunning, same, cancelled, errBroken}, true},
		"another process answers":                {[]any{notRunning, another}, false},
		"a host with no Inspect lives":           {[]any{noInspect, same}, true},
		"a host with no Inspect is restarted":    {[]any{noInspect, another}, false},
		"nobody listens":                         {[]any{linktest.ErrRefused}, false},
		"the machine is silent":                  {[]any{linktest.ErrSilent}, true},
		"the port is open, and the calls broken": {[]any{errBroken}, true},
	} {
		s := &script{answers: c.answers}
		assert.Equal(t, c.want, s.mesh().MayBeRunning(t.Context(), "bank", execution), title)
	}
}

func TestTheCancellationOfAnOverrunHasATicket(t *testing.T) {
	s := &script{answers: []any{notRunning, same, cancelled, notRunning}}
	s.mesh().MayBeRunning(t.Context(), "bank", &stepv1.Execution{Id: "x", StartupId: "first"})
	require.Len(t, s.calls, 4)
	request, _ := s.calls[2].(*stepv1.CancelRequest)
	assert.Equal(t, "x", request.GetExecution().GetId())
	assert.Equal(t, same.GetTicket(), request.GetExecution().GetTicket())
}
