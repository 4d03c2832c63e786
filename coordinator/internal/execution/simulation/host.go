package simulation

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/internal/instance"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// host is one process of a team: the real service and ledger, around scripted handlers. Its name is its start-up id.
type host struct {
	*process
	machine  *machine
	service  *instance.Service
	draining bool
	// open holds the calls that have arrived, and have no reply yet. served counts all.
	open   []*exchange
	served int
	// scenarios holds the ids of those that have state here.
	scenarios sync.Map
}

func (w *world) startHost(m *machine) {
	m.starts++
	h := &host{process: w.newProcess(fmt.Sprint(m.address, m.starts)), machine: m}
	h.service = instance.New(m.manifest, h, "", h.name)
	m.host = h
	h.log("starts")
}

// serve gives a call to the service, in a goroutine of its own as gRPC does.
func (h *host) serve(x *exchange, answer func(proto.Message, error)) {
	h.served++
	key := fmt.Sprintf("%s answers %09d", h.name, h.served)
	go func() {
		reply, err := h.handle(x)
		h.world.submit(key, func() {
			h.soon(func() { answer(reply, err) })
		})
	}()
}

func (h *host) handle(x *exchange) (proto.Message, error) {
	for _, method := range stepv1.StepService_ServiceDesc.Methods {
		if method.MethodName != x.method {
			continue
		}
		decode := func(into any) error {
			proto.Merge(into.(proto.Message), x.request)
			return nil
		}
		reply, err := method.Handler(h.service, h.life, decode, nil)
		if err != nil {
			return nil, err
		}
		return reply.(proto.Message), nil
	}
	return nil, fmt.Errorf("the protocol has no %s", x.method)
}

func (h *host) forget(x *exchange) {
	h.open = slices.DeleteFunc(h.open, func(other *exchange) bool { return other == x })
}

// Holds says whether a scenario has state here, for [instance.Steps].
func (h *host) Holds(scenarioID string) bool {
	_, holds := h.scenarios.Load(scenarioID)
	return holds
}

// Open says whether any scenario has state here, for [instance.Steps].
func (h *host) Open() bool {
	for range h.scenarios.Range {
		return true
	}
	return false
}

// mayFail is a point at which the process can crash, pause or be told to drain.
func (h *host) mayFail(weight float64, where string) {
	w := h.world
	if h.paused {
		return
	}
	switch {
	case w.strikes(instanceCrash, weight, h.name, where):
		h.exit()
	case w.strikes(instancePause, weight, h.name, where):
		h.paused = true
		w.after(w.outage(), h.resume)
	case !h.draining && w.strikes(instanceDrain, weight, h.name, where):
		h.drain()
	}
}

func (h *host) drain() {
	h.draining = true
	h.service.BeginDrain()
	h.world.listLater()
	h.soon(func() {
		go func() {
			h.service.Drain(3 * time.Second)
			h.service.AwaitIdle()
			h.world.submit(h.name+" exits", func() { h.soon(h.exit) })
		}()
	})
}

func (h *host) exit() {
	w := h.world
	h.log("is gone")
	h.kill()
	for _, run := range w.account.handlers {
		if run.host == h && run.running() {
			run.ended = time.Now()
		}
	}
	for _, x := range h.open {
		x.failAfter(0, errBroken)
	}
	w.listLater()
	w.after(w.outage()/4, func() {
		w.startHost(h.machine)
		w.listLater()
	})
}
