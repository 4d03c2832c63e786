//go:build unix

package acceptance

import (
	"bufio"
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

// patience bounds every wait of a test. Only a failing test takes this long.
const patience = 90 * time.Second

// world is a folder with the processes that work in it.
type world struct {
	t   testing.TB
	dir string
	env []string
	// vars holds what <NAME> stands for in a command, such as a team's address.
	vars    map[string]string
	teams   map[string]*process
	consul  *testbed.Consul
	nats    *server.Server
	proxies map[string]*proxy
	// background is the command that was started, and last the one that ended last.
	background, last *process
	server           *process
}

func newWorld(t testing.TB) *world {
	w := &world{t: t, dir: t.TempDir(), vars: map[string]string{}, teams: map[string]*process{}, proxies: map[string]*proxy{}}
	w.env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return slices.ContainsFunc([]string{"STEPMESH_", "CONSUL_", "OTEL_", "NATS_"}, func(prefix string) bool { return strings.HasPrefix(pair, prefix) })
	})
	w.env = append(w.env, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"), "TZ=UTC", "STEPMESH_LINGER=0s",
		"STEPMESH_KEY=a key that only these tests use", "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	t.Cleanup(w.stopServices)
	return w
}

// stopServices ends what a killed run has left, by taking away the folder that it is kept from.
func (w *world) stopServices() {
	specs, _ := filepath.Glob(w.path("*/services/*/*/spec.json"))
	for _, spec := range specs {
		_ = os.Remove(spec)
	}
	// A keeper that is still stopping would write into the folder while the test removes it.
	for _, spec := range specs {
		keeper := flock.New(filepath.Join(filepath.Dir(spec), "keeper.lock"))
		_ = keeper.Lock()
		_ = keeper.Close()
	}
}

func (w *world) path(name string) string { return filepath.Join(w.dir, name) }

func (w *world) expand(text string) string {
	for name, value := range w.vars {
		text = strings.ReplaceAll(text, "<"+name+">", value)
	}
	return text
}

func (w *world) write(name, text string) {
	require.NoError(w.t, os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	require.NoError(w.t, os.WriteFile(w.path(name), []byte(text), 0o644))
}

func (w *world) read(name string) string {
	text, err := os.ReadFile(w.path(name))
	require.NoError(w.t, err)
	return string(text)
}

func (w *world) await(what string, reached func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(patience); !reached(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("gave up waiting until %s\nledger: %q\n%s", what, w.entries(), w.background)
		}
	}
}

func (w *world) awaitText(stream *buffer, text string) {
	w.await("the command shows "+text, func() bool {
		ended := !w.background.running()
		shown := strings.Contains(stream.String(), text)
		require.True(w.t, shown || !ended, "the command ended without showing %q: %s", text, w.background)
		return shown
	})
}

// copyShop copies the example's features and configuration, with the built teams in place of go run.
func (w *world) copyShop() {
	require.NoError(w.t, os.RemoveAll(w.path("features")))
	require.NoError(w.t, os.CopyFS(w.path("features"), os.DirFS(filepath.Join(testbed.Root(), "features"))))
	config, err := os.ReadFile(filepath.Join(testbed.Root(), "stepmesh.yaml"))
	require.NoError(w.t, err)
	w.write("stepmesh.yaml", strings.NewReplacer("go run ./teams/", "", " teams/", " "+testbed.Root()+"/teams/", " examples/", " "+testbed.Root()+"/examples/").Replace(string(config)))
	w.env = append(w.env, "SHOP_BIN="+bin)
	w.vars["examples"] = filepath.Join(testbed.Root(), "examples")
}

type buffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *buffer) reset() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.text.Reset()
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

type process struct {
	command        *exec.Cmd
	stdout, stderr buffer
	ended          chan struct{}
}

func (p *process) String() string {
	if p == nil {
		return ""
	}
	if p.command == nil {
		return p.stdout.String()
	}
	return p.command.String() + "\n--- stdout\n" + p.stdout.String() + "--- stderr\n" + p.stderr.String()
}

func (p *process) running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

func (p *process) status() int { return p.command.ProcessState.ExitCode() }

func (p *process) kill() {
	_ = p.command.Process.Kill()
	<-p.ended
}

// start runs a command line as a shell would.
func (w *world) start(line string, env ...string) *process {
	p := &process{command: exec.Command("/bin/sh", "-c", "exec "+w.expand(line)), ended: make(chan struct{})}
	p.command.Dir = w.dir
	p.command.Env = slices.Concat(w.env, env)
	p.command.Stdout = &p.stdout
	p.command.Stderr = &p.stderr
	require.NoError(w.t, p.command.Start())
	go func() { _ = p.command.Wait(); close(p.ended) }()
	w.t.Cleanup(func() {
		p.kill()
		require.NotContains(w.t, p.stderr.String(), "DATA RACE")
	})
	return p
}

func (w *world) finish(p *process) *process {
	w.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(2 * patience):
		_ = p.command.Process.Signal(syscall.SIGQUIT)
		<-p.ended
		w.t.Fatalf("the command did not end: %s", p)
	}
	w.last = p
	return p
}

func (w *world) run(line string) *process { return w.finish(w.start(line)) }

// mustRun runs a command that has to end with a certain status.
func (w *world) mustRun(status int, line string) *process {
	w.t.Helper()
	p := w.run(line)
	require.Equal(w.t, status, p.status(), p)
	return p
}

// serve starts a step service under a name, and makes <name> stand for its address.
func (w *world) serve(name, program string, env ...string) {
	file := filepath.Join(w.t.TempDir(), "address")
	p := w.start(program, append(env, "STEPMESH_ADDRESS_FILE="+file)...)
	w.await(name+" listens", func() bool {
		require.True(w.t, p.running(), p)
		written, _ := os.ReadFile(file)
		address, whole := strings.CutSuffix(string(written), "\n")
		w.vars[name] = address
		return whole
	})
	w.teams[name] = p
}

// probe starts an instance of a probe team. "alpha.2" is an instance of team alpha.
func (w *world) probe(instance string, env ...string) {
	team, _, _ := strings.Cut(instance, ".")
	w.serve(instance, "probe", append(env, "PROBE_TEAM="+team, "PROBE_INSTANCE="+instance)...)
}

type ledgerLine struct {
	Team, Instance, Entry, Execution, Scenario string
	Time                                       time.Time
	Process                                    int
}

func (l ledgerLine) String() string { return l.Team + " " + l.Entry }

func (w *world) ledger() []ledgerLine {
	text, _ := os.ReadFile(w.path("ledger"))
	var lines []ledgerLine
	for reader := bufio.NewReader(bytes.NewReader(text)); ; {
		raw, err := reader.ReadBytes('\n')
		if err != nil {
			return lines
		}
		var line ledgerLine
		require.NoError(w.t, json.Unmarshal(raw, &line))
		lines = append(lines, line)
	}
}

func (w *world) entries() []string {
	entries := []string{}
	for _, line := range w.ledger() {
		entries = append(entries, line.String())
	}
	return entries
}

// line returns the first line of the ledger with an entry.
func (w *world) line(entry string) ledgerLine {
	i := slices.Index(w.entries(), entry)
	require.GreaterOrEqual(w.t, i, 0, "%q is not in the ledger %q", entry, w.entries())
	return w.ledger()[i]
}
