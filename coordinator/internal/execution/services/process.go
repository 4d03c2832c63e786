package services

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"time"
)

// stopLimit is how long a service has to end before it is killed.
const stopLimit = 10 * time.Second

// flushLimit is that of the processes which outlive their command and do not write to its log. It is short, as one that has ended counts until it is reaped.
const flushLimit = 2 * time.Second

// process is a command with all that it has started.
type process struct {
	command *exec.Cmd
	// exited closes when the command has ended, and exit then holds its error. silent closes when no process writes to its log any more.
	exited, silent chan struct{}
	exit           error
	gone           bool
}

// start runs a command line. Its output goes to log, unless that is nil.
func start(line string, spec Spec, log *log, env ...string) (*process, error) {
	variables, err := spec.variables()
	if err != nil {
		return nil, err
	}
	p := &process{command: shell(line), exited: make(chan struct{}), silent: make(chan struct{})}
	// A service that a run starts is that run's own, and never joins Consul by inheritance.
	p.command.Dir = spec.Dir
	p.command.Env = slices.Concat(os.Environ(), []string{"STEPMESH_LISTEN=127.0.0.1:0", "STEPMESH_DRAIN=1s"}, env)
	for _, name := range withheld {
		p.command.Env = append(p.command.Env, name+"=")
	}
	for name, value := range variables {
		p.command.Env = append(p.command.Env, name+"="+value)
	}
	if log != nil {
		from, to, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		defer to.Close()
		p.command.Stdout = to
		p.command.Stderr = to
		go func() {
			log.follow(from)
			close(p.silent)
		}()
	}
	if err := p.command.Start(); err != nil {
		return nil, err
	}
	go func() {
		p.exit = p.command.Wait()
		close(p.exited)
	}()
	return p, nil
}

func runToEnd(ctx context.Context, line string, spec Spec, log *log) error {
	p, err := start(line, spec, log)
	if err != nil {
		return err
	}
	select {
	case <-p.exited:
		if log != nil {
			p.await(logDelay)
		}
		return p.exit
	case <-ctx.Done():
		kill(p.command)
		return ctx.Err()
	}
}

// await returns when all has ended, or after a time.
func (p *process) await(limit time.Duration) {
	late := time.After(limit)
	for _, ended := range []chan struct{}{p.exited, p.silent} {
		select {
		case <-ended:
		case <-late:
			return
		}
	}
}

// end asks the processes to stop, and kills those that do not. If abrupt, it kills them at once.
func (p *process) end(abrupt bool) {
	if !abrupt && p.lives() {
		terminate(p.command)
		p.await(stopLimit)
		p.awaitGroup()
	}
	if p.lives() {
		kill(p.command)
	}
	p.await(time.Second)
}

// awaitGroup lets what an ended command has left behind flush its spans.
func (p *process) awaitGroup() {
	deadline := time.Now().Add(flushLimit)
	for p.hasExited() && p.lives() && time.Now().Before(deadline) {
		time.Sleep(pollEvery)
	}
}

// lives says whether any process of the group still runs. Once false it stays so, as the system may reuse the group's id.
func (p *process) lives() bool {
	p.gone = p.gone || p.hasExited() && !leftBehind(p.command)
	return !p.gone
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}
