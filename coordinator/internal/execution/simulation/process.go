package simulation

import (
	"context"
	"errors"

	"golang.org/x/sync/singleflight"
)

var errKilled = errors.New("the process has been killed")

// process is one life of a coordinator or an instance. While it is paused, nothing enters or leaves it.
type process struct {
	world *world
	name  string
	// life ends with the process. Its goroutines then run out, with no effect on anything.
	life context.Context
	kill context.CancelFunc

	paused  bool
	held    []func()
	sharing singleflight.Group
}

func (w *world) newProcess(name string) *process {
	p := &process{world: w, name: name}
	p.life, p.kill = context.WithCancel(w.life)
	return p
}

func (p *process) dead() bool { return p.life.Err() != nil }

func (p *process) log(format string, args ...any) { p.world.log(p.name, format, args...) }

// whenAwake calls do now, after the pause, or never if the process is dead.
func (p *process) whenAwake(do func()) {
	if p.dead() {
		return
	}
	if p.paused {
		p.held = append(p.held, do)
		return
	}
	do()
}

// soon is whenAwake as an event of its own.
func (p *process) soon(do func()) {
	p.world.after(0, func() { p.whenAwake(do) })
}

func (p *process) resume() {
	p.log("resumes")
	p.paused = false
	for _, do := range p.held {
		p.soon(do)
	}
	p.held = nil
}

// await blocks a goroutine of the process while the scheduler plays an operation. Only the first call of finish counts.
func (p *process) await(ctx context.Context, key string, play func(finish func(error))) error {
	if p.dead() {
		return errKilled
	}
	done := make(chan error, 1)
	finish := func(err error) {
		select {
		case done <- err:
		default:
		}
	}
	p.world.submit(p.name+" "+key, func() {
		p.soon(func() { play(finish) })
	})
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-p.life.Done():
		return errKilled
	}
}

// share makes one operation of those that several goroutines ask for under one key. The scheduler could not tell them apart.
func (p *process) share(ctx context.Context, key string, operation func() error) error {
	select {
	case result := <-p.sharing.DoChan(key, func() (any, error) { return nil, operation() }):
		return result.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}
