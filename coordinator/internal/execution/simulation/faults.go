package simulation

import (
	"sync"
	"time"
)

// fault is a kind of thing that goes wrong.
type fault string

const (
	coordinatorCrash fault = "coordinator crashes"
	coordinatorPause fault = "coordinator pauses"
	coordinatorDrain fault = "coordinator drains"
	instanceCrash    fault = "instance crashes"
	instancePause    fault = "instance pauses"
	instanceDrain    fault = "instance drains"
	partition        fault = "instance is cut off"
	callLost         fault = "call is lost"
	callDelayed      fault = "call is delayed"
	callRepeated     fault = "call is repeated"
	replyLost        fault = "reply is lost"
	replyDelayed     fault = "reply is delayed"
	queryLost        fault = "query is lost"
	answerLost       fault = "answer to a query is lost"
	messageLost      fault = "timer or news is lost"
	messageDelayed   fault = "timer or news is delayed"
	messageRepeated  fault = "timer or news is repeated"
	timerEarly       fault = "timer is early"
)

// faultRates gives the usual chance of each fault, at each point where it can strike.
var faultRates = []struct {
	fault fault
	rate  float64
}{
	{coordinatorCrash, 0.004}, {coordinatorPause, 0.008}, {coordinatorDrain, 0.002},
	{instanceCrash, 0.015}, {instancePause, 0.01}, {instanceDrain, 0.01}, {partition, 0.02},
	{callLost, 0.03}, {callDelayed, 0.04}, {callRepeated, 0.1}, {replyLost, 0.04}, {replyDelayed, 0.03},
	{queryLost, 0.005}, {answerLost, 0.01},
	{messageLost, 0.2}, {messageDelayed, 0.1}, {messageRepeated, 0.2}, {timerEarly, 0.2},
}

// faultsEnd is when the last fault may strike.
const faultsEnd = 2 * time.Minute

// chooseFaults leaves about half of the kinds out. With all at once, the common ones would hide what the rare ones do.
func (w *world) chooseFaults() {
	for _, f := range faultRates {
		if w.chance(0.5) {
			w.rates[f.fault] = f.rate * pick(w.scheduler, 0.5, 1, 3)
			w.log("faults", "%s: %.3g", f.fault, w.rates[f.fault])
		}
	}
}

// The weights of the points where a fault can strike. Polls are so many that they would otherwise get nearly all.
const (
	atPoll   = 0.05
	atChange = 1.0
	// atRareChange is for what few scenarios do.
	atRareChange = 3.0
)

// strikes draws whether a fault happens here, and tells of it if so.
func (w *world) strikes(f fault, weight float64, who, where string) bool {
	if time.Since(w.began) > faultsEnd || !w.chance(w.rates[f]*weight) {
		return false
	}
	w.reach(string(f))
	w.log(who, "FAULT %s: %s", f, where)
	return true
}

// outage returns how long a fault lasts: less than a step's timeout, than a lease, than a call's deadline, or longer than a seat is kept.
func (w *world) outage() time.Duration {
	most := pick(w.scheduler, time.Second, 5*time.Second, 20*time.Second, 80*time.Second)
	return w.between(most/2, most)
}

// afterOutage ends a fault that lasts at least d. Half of the time it then waits for a handler
// to begin, as what was held back is most likely to do harm while another is at work.
func (w *world) afterOutage(d time.Duration, end func()) {
	end = sync.OnceFunc(end)
	if w.chance(0.5) {
		w.after(d, end)
		return
	}
	w.after(d, func() { w.atNextHandler = append(w.atNextHandler, end) })
	w.after(d+30*time.Second, end)
}
