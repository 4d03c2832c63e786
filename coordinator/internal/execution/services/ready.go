package services

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/internal/link"
)

func title(spec Spec) string {
	if spec.Name == Environment {
		return "the environment"
	}
	return "service " + spec.Name
}

// ensure starts a service unless it is running, or a scenario has it down on purpose.
func ensure(ctx context.Context, dir string, spec Spec) error {
	if exists(dir, stopFile) {
		awaitEnd(dir)
	}
	if !kept(dir) {
		if err := remove(dir, stopFile, addressFile, outputFile, detachedFile, orderFile, doneFile, wasReadyFile, crashedFile); err != nil {
			return err
		}
		if err := os.MkdirAll(filepath.Join(dir, stateFolder), 0o700); err != nil {
			return err
		}
		if err := spawnKeeper(dir); err != nil {
			return fmt.Errorf("starting %s: %w", title(spec), err)
		}
	} else if o, _ := read[order](dir, orderFile); o.leavesItDown() {
		return nil
	}
	ended := func() bool { return !kept(dir) }
	aboutLog := func() string { return "log ends:\n" + tail(dir, spec) }
	if err := awaitReady(ctx, dir, spec, ended, aboutLog); err != nil {
		return err
	}
	return touch(dir, wasReadyFile)
}

// awaitReady polls until a service is ready. Its errors end with what aboutLog returns.
func awaitReady(ctx context.Context, dir string, spec Spec, ended func() bool, aboutLog func() string) error {
	goal := "was ready"
	if spec.Team {
		goal = "served its steps"
	}
	limited, cancel := context.WithTimeout(ctx, spec.StartTimeout)
	defer cancel()
	pause := pollEvery
	for !isReady(limited, dir, spec) {
		if ended() {
			return fmt.Errorf("%s ended before it %s. Its command is `%s`, and its %s", title(spec), goal, spec.hideKnown(spec.Command), aboutLog())
		}
		select {
		case <-limited.Done():
			return cmp.Or(context.Cause(ctx), fmt.Errorf("it took more than %v before %s %s; raise its start-timeout if it needs longer. Its %s",
				spec.StartTimeout, title(spec), goal, aboutLog()))
		case <-time.After(pause):
		}
		// A service's own readiness check may be costly, so it is tried less and less often.
		if spec.Ready != "" {
			pause = min(pause+pause/20, time.Second)
		}
	}
	return nil
}

const probeLimit = 10 * time.Second

func isReady(ctx context.Context, dir string, spec Spec) bool {
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	switch {
	case spec.Team && !listens(ctx, address(dir, spec)), spec.Name == Environment && !exists(dir, detachedFile):
		return false
	case spec.readyIsURL():
		return answers(ctx, expand(spec.Ready, spec))
	case spec.Ready != "":
		return runToEnd(ctx, spec.Ready, spec, nil) == nil
	}
	return spec.Team || spec.Stop == "" || exists(dir, detachedFile)
}

func expand(text string, spec Spec) string {
	// If some cannot be read, the service has not started, and has said why.
	variables, _ := spec.variables()
	return os.Expand(text, func(name string) string { return cmp.Or(variables[name], os.Getenv(name)) })
}

// address returns where a team's steps are served, or "" if it has not said so yet.
func address(dir string, spec Spec) string {
	written, _ := os.ReadFile(filepath.Join(dir, addressFile))
	if reported, whole := strings.CutSuffix(string(written), "\n"); whole && spec.Address == "" {
		return reported
	}
	return expand(spec.Address, spec)
}

func listens(ctx context.Context, address string) bool {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", strings.TrimPrefix(address, link.TLSPrefix))
	if err != nil {
		return false
	}
	return conn.Close() == nil
}

func answers(ctx context.Context, url string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return false
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode/100 == 2
}
