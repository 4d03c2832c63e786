//go:build unix

package acceptance

import (
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cucumber/godog"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

// scenarioT lets a scenario use helpers that are written for package testing.
type scenarioT struct {
	testing.TB
	step     godog.TestingT
	cleanUps []func()
}

func (s *scenarioT) Errorf(format string, args ...any) { s.step.Errorf(format, args...) }
func (s *scenarioT) Fatalf(format string, args ...any) { s.step.Fatalf(format, args...) }
func (s *scenarioT) Fatal(args ...any)                 { s.step.Fatal(args...) }
func (s *scenarioT) FailNow()                          { s.step.FailNow() }
func (s *scenarioT) Cleanup(f func())                  { s.cleanUps = append(s.cleanUps, f) }

func initializeScenario(t *testing.T, sc *godog.ScenarioContext) {
	w := &world{}
	own := &scenarioT{TB: t}
	sc.Before(func(ctx context.Context, _ *godog.Scenario) (context.Context, error) {
		own.step = godog.T(ctx)
		*w = *newWorld(own)
		own.cleanUps = []func(){w.stopServices}
		return ctx, nil
	})
	sc.After(func(ctx context.Context, _ *godog.Scenario, _ error) (context.Context, error) {
		for _, cleanUp := range slices.Backward(own.cleanUps) {
			cleanUp()
		}
		own.cleanUps = nil
		return ctx, nil
	})
	fileSteps(sc, w)
	teamSteps(sc, w)
	serverSteps(sc, w)
	commandSteps(sc, w)
	coordinatorSteps(sc, w)
	ledgerSteps(sc, w)
}

func fileSteps(sc *godog.ScenarioContext, w *world) {
	sc.Step(`^the file (\S+):$`, func(name string, doc *godog.DocString) { w.write(name, w.expand(doc.Content)+"\n") })
	sc.Step(`^the scenario(?: tagged (\S+))?:$`, func(tag string, doc *godog.DocString) {
		w.write("features/a.feature", "Feature: Test\n"+tag+"\nScenario: Journey\n"+doc.Content+"\n")
	})
	sc.Step(`^the shop's files$`, w.copyShop)
	sc.Step(`^the gate (\S+) opens$`, func(gate string) { w.write(gate, "") })
	sc.Step(`^the variable (\w+) is "(.*)"$`, func(name, value string) { w.env = append(w.env, name+"="+w.expand(value)) })
	sc.Step(`^the file (\S+) is:$`, func(name string, doc *godog.DocString) {
		require.Equal(w.t, doc.Content, strings.TrimSuffix(w.read(name), "\n"))
	})
	sc.Step(`^the file (\S+) has "(.*)"$`, func(name, text string) { require.Contains(w.t, w.read(name), text) })
	sc.Step(`^there is no file (\S+)$`, func(name string) { require.NoFileExists(w.t, w.path(name)) })
	sc.Step(`^no file and no output has "(.*)"$`, w.nowhere)
}

func (w *world) nowhere(text string) {
	require.NotContains(w.t, w.last.stdout.String()+w.last.stderr.String(), text)
	require.NoError(w.t, filepath.WalkDir(w.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			content, _ := os.ReadFile(path)
			require.False(w.t, strings.Contains(string(content), text), "%s has %q", path, text)
		}
		return err
	}))
}

func teamSteps(sc *godog.ScenarioContext, w *world) {
	registered := func(environment string) []string {
		if environment == "" {
			return nil
		}
		return []string{"STEPMESH_REGISTER=" + environment, "CONSUL_HTTP_ADDR=" + w.consul.Address}
	}
	sc.Step(`^team (\S+) runs(?: in environment (\S+))?$`, func(name, environment string) { w.probe(name, registered(environment)...) })
	sc.Step(`^team (\S+) runs(?: in environment (\S+))?, with the patterns:$`, func(name, environment string, table *godog.Table) {
		w.probe(name, append(registered(environment), patternsOf(table))...)
	})
	sc.Step(`^team (\S+) runs, with (passing|failing) run-level hooks$`, func(name, mode string) { w.probe(name, "PROBE_RUN_HOOKS="+mode) })
	sc.Step(`^the program (\S+) runs(?: in environment (\S+))?$`, func(name, environment string) { w.serve(name, name, registered(environment)...) })
	sc.Step(`^team (\S+) is killed$`, func(name string) { w.teams[name].kill() })
	sc.Step(`^team (\S+) is killed and starts again$`, func(name string) {
		w.teams[name].kill()
		w.probe(name, "STEPMESH_LISTEN="+w.vars[name])
	})
	sc.Step(`^(?:team (\S+)|the command) is (frozen|thawed)$`, func(name, state string) {
		signals := map[string]os.Signal{"frozen": syscall.SIGSTOP, "thawed": syscall.SIGCONT}
		require.NoError(w.t, cmp.Or(w.teams[name], w.background).command.Process.Signal(signals[state]))
	})
	sc.Step(`^team (\S+) is told to stop$`, w.drainTeam)
	sc.Step(`^team (\S+) (?:has stopped|is stopped)$`, w.stopTeam)
	sc.Step(`^team (\S+) starts again at the (?:same address|address of (\S+))(?:, with (\S+))?$`, func(name, other, variable string) {
		old := w.teams[name].command
		w.serve(name, strings.TrimPrefix(old.Args[2], "exec "),
			slices.Concat(old.Env, strings.Fields(variable), []string{"STEPMESH_LISTEN=" + w.vars[cmp.Or(other, name)]})...)
	})
	sc.Step(`^team (\S+) is reached through a line that can be cut$`, func(name string) {
		w.proxies[name] = newProxy(w.t, w.vars[name])
		w.vars[name] = w.proxies[name].listener.Addr().String()
	})
	sc.Step(`^the line to team (\S+) is (cut|mended)$`, func(name, state string) { w.proxies[name].setCut(state == "cut") })
	sc.Step(`^the process that (.+) (ends|still runs)$`, w.processState)
}

// patternsOf reads a table with a header, whose columns are the fields of the probe's extra patterns.
func patternsOf(table *godog.Table) string {
	var patterns []map[string]string
	for _, row := range table.Rows[1:] {
		pattern := map[string]string{}
		for i, cell := range row.Cells {
			pattern[strings.ReplaceAll(table.Rows[0].Cells[i].Value, " ", "")] = cell.Value
		}
		patterns = append(patterns, pattern)
	}
	encoded, _ := json.Marshal(patterns)
	return "PROBE_PATTERNS=" + string(encoded)
}

func (w *world) drainTeam(name string) {
	draining := func() bool { return strings.Contains(w.teams[name].stderr.String(), "draining") }
	if !draining() {
		require.NoError(w.t, w.teams[name].command.Process.Signal(syscall.SIGTERM))
	}
	w.await(name+" drains", draining)
}

func (w *world) stopTeam(name string) {
	team := w.teams[name]
	w.drainTeam(name)
	w.await(name+" has stopped", func() bool { return !team.running() })
	require.Zero(w.t, team.status(), team)
}

func (w *world) processState(entry, state string) {
	alive := func() bool {
		out, _ := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(w.line(entry).Process)).Output()
		return len(out) > 0 && out[0] != 'Z'
	}
	if state == "ends" {
		w.await("the process has ended", func() bool { return !alive() })
	} else {
		require.True(w.t, alive())
	}
}

func serverSteps(sc *godog.ScenarioContext, w *world) {
	sc.Step(`^Consul runs$`, func() {
		w.consul = testbed.StartConsul(w.t)
		w.vars["consul"] = w.consul.Address
	})
	sc.Step(`^Consul is (stopped|started again, empty)$`, func(state string) {
		w.consul.Stop()
		if state != "stopped" {
			w.consul.Restart()
		}
	})
	sc.Step(`^Consul has (\d+) healthy instances? of (\S+)$`, func(n int, service string) {
		w.await("Consul has the instances", func() bool {
			entries, _, err := w.consul.Client().Health().Service(service, "", true, nil)
			return err == nil && len(entries) == n
		})
	})
	sc.Step(`^NATS runs$`, func() { w.startNATS(-1) })
	sc.Step(`^NATS is (stopped|started again, empty)$`, func(state string) {
		w.nats.Shutdown()
		w.nats.WaitForShutdown()
		if state != "stopped" {
			_, port, _ := net.SplitHostPort(strings.TrimPrefix(w.vars["nats"], "nats://"))
			number, _ := strconv.Atoi(port)
			w.startNATS(number)
		}
	})
	sc.Step(`^NATS holds a timer$`, func() {
		w.await("NATS holds a timer", func() bool {
			state, err := w.nats.Jsz(nil)
			return err == nil && state.Messages > 0
		})
	})
}

func (w *world) startNATS(port int) {
	w.await("NATS listens", func() bool {
		nats, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: port, NoSigs: true, NoLog: true, JetStream: true, StoreDir: w.t.TempDir()})
		require.NoError(w.t, err)
		w.t.Cleanup(nats.Shutdown)
		nats.Start()
		w.nats = nats
		return nats.ReadyForConnections(5 * time.Second)
	})
	w.vars["nats"] = w.nats.ClientURL()
}

func commandSteps(sc *godog.ScenarioContext, w *world) {
	sc.Step("^I run `(.+)`$", func(line string) { w.run(line) })
	sc.Step("^I start `(.+)`$", func(line string) { w.background = w.start(line) })
	sc.Step(`^it says "(.*)"$`, func(text string) { w.awaitText(&w.background.stderr, text) })
	sc.Step(`^it prints "(.*)"$`, func(text string) { w.awaitText(&w.background.stdout, text) })
	sc.Step(`^I kill it$`, func() {
		require.True(w.t, w.background.running(), w.background)
		w.background.kill()
	})
	sc.Step(`^I press Ctrl-C$`, func() { require.NoError(w.t, w.background.command.Process.Signal(os.Interrupt)) })
	sc.Step(`^I press Ctrl-C until it ends$`, func() {
		w.await("the command ends", func() bool { return w.background.command.Process.Signal(os.Interrupt) != nil })
	})
	sc.Step(`^it ends$`, func() { w.finish(w.background) })
	sc.Step(`^(\d+) ms pass$`, func(n int) { time.Sleep(time.Duration(n) * time.Millisecond) })
	sc.Step(`^the exit status is (\d)$`, func(status int) { require.Equal(w.t, status, w.last.status(), w.last) })
	sc.Step(`^the (output|diagnostics) (?:has|have) "(.*)"$`, func(stream, text string) { w.shows(stream, text) })
	sc.Step(`^the (output|diagnostics) (?:has|have):$`, func(stream string, doc *godog.DocString) { w.shows(stream, doc.Content) })
	sc.Step(`^the (output|diagnostics) lacks? "(.*)"$`, func(stream, text string) { require.NotContains(w.t, w.stream(stream), text) })
}

func (w *world) stream(name string) string {
	if name == "output" {
		return w.last.stdout.String()
	}
	return w.last.stderr.String()
}

var blanks = regexp.MustCompile(`[ \t]+`)

// shows ignores how far text is indented or padded. In the wanted text, ... stands for any part of a line.
func (w *world) shows(stream, text string) {
	tidy := func(s string) string {
		return strings.ReplaceAll(strings.ReplaceAll(blanks.ReplaceAllString(s, " "), "\n ", "\n"), " \n", "\n")
	}
	wanted := regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(tidy(w.expand(text))), `\.\.\.`, ".*"))
	require.True(w.t, wanted.MatchString(tidy(w.stream(stream))), "the %s lacks:\n%s\n\n%s", stream, text, w.last)
}

func ledgerSteps(sc *godog.ScenarioContext, w *world) {
	sc.Step(`^the ledger (?:comes to show|shows) "(.*)"(?: (\d+) times)?$`, func(entry, times string) {
		wanted, _ := strconv.Atoi(times)
		w.await("the ledger shows "+entry, func() bool {
			return len(slices.DeleteFunc(w.entries(), func(e string) bool { return e != entry })) >= max(wanted, 1)
		})
	})
	sc.Step(`^the ledger is:$`, func(doc *godog.DocString) { require.Equal(w.t, strings.Split(doc.Content, "\n"), w.entries(), w.last) })
	sc.Step(`^the ledger books "(.*)"$`, func(booked string) {
		require.Equal(w.t, booked, strings.ReplaceAll(strings.Join(w.entries(), " "), "alpha books ", ""), w.last)
	})
	sc.Step(`^the ledger is empty$`, func() { require.Empty(w.t, w.entries()) })
	sc.Step(`^the ledger ends with "(.*)"$`, func(entry string) { require.Equal(w.t, entry, w.entries()[len(w.entries())-1], w.last) })
	sc.Step(`^"(.*)" came at least (\d+) ms after "(.*)"$`, func(later string, ms int, earlier string) {
		require.GreaterOrEqual(w.t, w.line(later).Time.Sub(w.line(earlier).Time), time.Duration(ms)*time.Millisecond)
	})
	sc.Step(`^"(.*)" was done by (\S+)$`, func(entry, instance string) { require.Equal(w.t, instance, w.line(entry).Instance) })
	sc.Step(`^"(.*)" and "(.*)" were done by (one process|two processes)$`, func(first, second, how string) {
		require.Equal(w.t, how == "one process", w.line(first).Process == w.line(second).Process)
	})
	sc.Step(`^the ledger has (\d+) execution ids?$`, func(n int) {
		ids := map[string]bool{}
		for _, line := range w.ledger() {
			ids[line.Execution] = true
		}
		require.Len(w.t, ids, n)
	})
	sc.Step(`^the instance that (.+) is killed$`, func(entry string) { w.teams[w.line(entry).Instance].kill() })
	sc.Step(`^each scenario stayed with one instance, and (\d+) instances had work$`, func(n int) {
		instances := map[string]string{}
		used := map[string]bool{}
		for _, line := range w.ledger() {
			require.Equal(w.t, cmp.Or(instances[line.Scenario], line.Instance), line.Instance)
			instances[line.Scenario] = line.Instance
			used[line.Instance] = true
		}
		require.Len(w.t, used, n)
	})
}
