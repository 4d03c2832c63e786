package services

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// Action is something that a scenario does to a service.
type Action string

// Each leaves the service in one state, so doing it again does no harm.
const (
	Stop    Action = "stop"
	Kill    Action = "kill"
	Pause   Action = "pause"
	Revive  Action = "revive"
	Restart Action = "restart"
)

// order goes to a keeper through a file, so that what must be undone outlasts a crash of the coordinator.
type order struct {
	ID, Scenario string
	Action       Action
	// Problem is the keeper's answer if it could not.
	Problem string
}

func (o order) leavesItDown() bool { return o.Action == Stop || o.Action == Kill || o.Action == Pause }

// Do returns once a service is down, or ready again.
func (s *Set) Do(ctx context.Context, action Action, service, scenario string) error {
	i := slices.IndexFunc(s.Specs(), func(spec Spec) bool { return spec.Name == service && service != Environment })
	if i < 0 {
		return fmt.Errorf("%q is no service that Stepmesh has started", service)
	}
	dir := s.of(service)
	o := order{ID: rand.Text(), Scenario: scenario, Action: action}
	// The error becomes a scenario's failure, and the log may hold the secrets of others.
	aboutLog := func() string { return "log is " + filepath.Join(dir, logFile) }
	if err := write(dir, orderFile, o); err != nil {
		return err
	}
	for {
		switch done, _ := read[order](dir, doneFile); {
		case done.ID == o.ID && done.Problem != "":
			return errors.New(done.Problem)
		case done.ID == o.ID && o.leavesItDown():
			return nil
		case done.ID == o.ID:
			// A start that crashes fails the step, though the keeper tries again.
			ended := func() bool { return !kept(dir) || exists(dir, crashedFile) }
			return awaitReady(ctx, dir, s.Specs()[i], ended, aboutLog)
		case !kept(dir):
			return fmt.Errorf("service %s has ended by itself. Its %s", service, aboutLog())
		case ctx.Err() != nil:
			return ctx.Err()
		}
		time.Sleep(pollEvery)
	}
}

// Undo revives the services that a scenario has touched.
func (s *Set) Undo(ctx context.Context, scenario string) error {
	var reviving errgroup.Group
	for _, spec := range s.Specs() {
		if o, _ := read[order](s.of(spec.Name), orderFile); o.Scenario == scenario {
			reviving.Go(func() error { return s.Do(ctx, Revive, spec.Name, scenario) })
		}
	}
	return reviving.Wait()
}

func (k *keeper) carryOutOrder() error {
	o, _ := read[order](k.dir, orderFile)
	if done, _ := read[order](k.dir, doneFile); done.ID == o.ID {
		return nil
	}
	k.log.add(fmt.Append(nil, "stepmesh: a scenario says: ", o.Action))
	k.rememberAddress()
	k.note(remove(k.dir, crashedFile))
	if err := k.act(o.Action); err != nil {
		o.Problem = err.Error()
	} else {
		k.orderedDown = o.leavesItDown()
	}
	k.reserveAddress()
	return write(k.dir, doneFile, o)
}

func (k *keeper) act(action Action) error {
	switch {
	case k.awaitsRestart() && action != Revive:
		return fmt.Errorf("service %s has ended by itself. Its log is %s", k.spec.Name, filepath.Join(k.dir, logFile))
	case action == Restart:
		// The process has ended even if its stop command has failed, so the service is started again either way.
		stopErr := k.stop()
		startErr := k.start()
		return errors.Join(stopErr, startErr)
	case action == Stop:
		return k.stop()
	case k.running == nil && action == Revive:
		return k.start()
	case k.running == nil, action == Revive && exists(k.dir, detachedFile):
		return nil
	case action != Revive && k.spec.Stop != "":
		return fmt.Errorf("service %s has a stop command, so its process may be out of reach; it can only be stopped and restarted", k.spec.Name)
	case action == Kill:
		k.running.end(true)
		k.running = nil
		return nil
	case !k.running.lives():
		return nil
	}
	return pause(k.running.command, action == Pause)
}
