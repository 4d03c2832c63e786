package tracecheck_test

import (
	"math/rand/v2"
	"testing"
	"time"
)

const (
	restockFirst = "returns call inventory before returns calls finance"
	refundFirst  = "returns call finance before returns calls inventory"
)

// skew sets a component's clock ahead.
func (w *world) skew(component string, by time.Duration) {
	for _, sent := range w.Spans {
		if sent.GetService() == component {
			sent.Span.StartUnixNano += uint64(by)
			sent.Span.EndUnixNano += uint64(by)
		}
	}
}

func TestTwoCallsOfOneCallerAreOrderedByItsOwnClock(t *testing.T) {
	w := refund(t)
	w.skew("inventory", time.Hour)
	w.skew("finance", -time.Hour)
	w.holds(restockFirst)
	w.fails("a call from returns to finance had not ended when one from returns to inventory began\nThe first:\n  finance: POST /refunds", refundFirst)
	w.fails("0 calls from returns to mail", "returns call inventory before returns calls mail")
	w.fails("had not ended", "returns call finance before returns calls finance")
}

func TestEveryCallOfTheFirstSortMustComeFirst(t *testing.T) {
	w := refund(t)
	w.span("returns", "again", "POST /returns", client, 91, 95)
	w.span("inventory", "GET /shelves", "again", server, 92, 94)
	w.fails("inventory: GET /shelves", restockFirst)
	w.holds(restockFirst, "name|POST /shelves/{id}|")
	w.holds(refundFirst, "name||GET /shelves")
}

func TestCallsThatOverlapHaveNoOrder(t *testing.T) {
	w := newWorld(t)
	w.span("returns", "return", "first", server, 1, 99)
	w.span("returns", "a", "return", client, 10, 30)
	w.span("inventory", "restock", "a", server, 11, 12)
	w.span("returns", "b", "return", client, 20, 40)
	w.span("finance", "refund", "b", server, 38, 39)
	w.fails("had not ended", restockFirst)
	w.fails("had not ended", refundFirst)
}

func TestAStartThatIsRoundedDownIsNoOverlap(t *testing.T) {
	w := refund(t)
	w.Spans[1].Span.EndUnixNano = uint64(at(40).Add(500 * time.Microsecond).UnixNano())
	w.fails("had not ended", restockFirst)
	w.Spans[3].Span.StartUnixNano = uint64(at(40).Truncate(time.Millisecond).UnixNano())
	w.holds(restockFirst)
}

// twoSteps has orders call inventory in the first step, and returns call finance in the second.
func twoSteps(t *testing.T, kind uint32, from int) *world {
	w := newWorld(t)
	w.handler(0, "buying", "first", internal, 1, 99)
	w.span("orders", "order", "buying", kind, 2, 98)
	w.span("orders", "a", "order", client, from, from+5)
	w.span("inventory", "pick", "a", server, from+1, from+4)
	w.handler(1, "returning", "second", internal, 102, 199)
	w.span("returns", "return", "returning", server, 103, 198)
	w.span("returns", "b", "return", client, 104, 110)
	w.span("finance", "refund", "b", server, 105, 109)
	return w
}

const (
	pickFirst = "orders call inventory before returns calls finance"
	pickLast  = "returns call finance before orders calls inventory"
)

func TestCallsOnTwoMachinesAreOrderedByWhoWaitedForWhom(t *testing.T) {
	w := twoSteps(t, server, 90)
	w.holds(pickFirst)
	w.fails("had not ended", pickLast)

	w.skew("returns", -time.Hour)
	w.holds(pickFirst)
	w.fails("had not ended", pickLast)
}

func TestWorkThatGoesOnAfterTheAnswerIsNotTakenForEarly(t *testing.T) {
	w := twoSteps(t, server, 150)
	w.fails("had not ended", pickFirst)
	w.holds(pickLast)

	w.skew("orders", -time.Hour)
	w.fails("had not ended", pickFirst)
}

func TestNobodyWaitsForAConsumerOrAfterAFailure(t *testing.T) {
	twoSteps(t, consumer, 10).fails("different clocks", pickFirst)

	w := twoSteps(t, server, 10)
	w.Attempt.GetSteps()[0].GetTries()[0].GetResult().GetEvidence().GetSpans()[0].Failed = true
	w.fails("different clocks", pickFirst)
}

func TestNoSkewMakesTheWrongOrderPass(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		kind := []uint32{server, consumer}[random.IntN(2)]
		early := twoSteps(t, kind, 3+random.IntN(90))
		late := twoSteps(t, kind, 200+random.IntN(90))
		for _, component := range []string{"orders", "inventory", "returns", "finance"} {
			by := time.Duration(random.IntN(600)-300) * time.Millisecond
			early.skew(component, by)
			late.skew(component, by)
		}
		early.fails("", pickLast)
		late.fails("", pickFirst)
	}
}

func TestParentsInACircleEnd(t *testing.T) {
	w := twoSteps(t, server, 10)
	w.Spans[0].Span.ParentId = []byte("pick")
	w.fails("different clocks", pickFirst)
}
