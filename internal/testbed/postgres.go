//go:build unix

package testbed

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
)

// PostgreSQL is a real server on loopback.
type PostgreSQL struct {
	t         testing.TB
	dir       string
	port      int
	env       []string
	databases atomic.Int32
}

// nobody runs the server for root, whom it refuses.
const nobody = 65534

// StartPostgreSQL starts a server that stops with the test. env adds to its variables.
func StartPostgreSQL(t testing.TB, env ...string) *PostgreSQL {
	t.Helper()
	p := newPostgreSQL(t)
	if err := p.run("initdb", "--username", "stepmesh", "--auth", "trust", "--encoding", "UTF8", "--locale", "C", "--no-sync"); err != nil {
		t.Fatal(err)
	}
	p.env = env
	if err := p.start(); err != nil {
		t.Fatal(err)
	}
	return p
}

func newPostgreSQL(t testing.TB) *PostgreSQL {
	t.Helper()
	Program(t, "initdb")
	// The test's own folder is closed to other users.
	dir, err := os.MkdirTemp("", "stepmesh-postgres-") //nolint:usetesting // See above.
	if err == nil && os.Geteuid() == 0 {
		err = os.Chown(dir, nobody, nobody)
	}
	if err != nil {
		t.Fatal(err)
	}
	p := &PostgreSQL{t: t, dir: dir, port: FixedPorts(t, 1)}
	t.Cleanup(func() {
		_ = p.run("pg_ctl", "stop", "--mode", "immediate")
		_ = os.RemoveAll(dir)
	})
	return p
}

// Address is where the server listens.
func (p *PostgreSQL) Address() string { return fmt.Sprint("127.0.0.1:", p.port) }

func (p *PostgreSQL) start() error {
	return p.run("pg_ctl", "start", "--log", filepath.Join(p.dir, "log"), "--options", fmt.Sprintf("-h 127.0.0.1 -p %d -k ''", p.port))
}

func (p *PostgreSQL) run(program string, args ...string) error {
	command := exec.CommandContext(context.Background(), Program(p.t, program), args...)
	command.Dir = p.dir
	command.Env = append(os.Environ(), "PGDATA="+filepath.Join(p.dir, "data"))
	command.Env = append(command.Env, p.env...)
	if os.Geteuid() == 0 {
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	if out, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return nil
}

// NewDatabase returns the URL of an empty one.
func (p *PostgreSQL) NewDatabase(t testing.TB) string {
	name := fmt.Sprint("test", p.databases.Add(1))
	if err := p.run("createdb", "--host", "127.0.0.1", "--port", fmt.Sprint(p.port), "--username", "stepmesh", name); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("postgres://stepmesh@127.0.0.1:%d/%s", p.port, name)
}

// Crash ends the server with no warning to its clients, calls meanwhile, and starts it again.
func (p *PostgreSQL) Crash(meanwhile func()) {
	err := p.run("pg_ctl", "stop", "--mode", "immediate")
	meanwhile()
	if err == nil {
		err = p.start()
	}
	if err != nil {
		p.t.Fatal(err)
	}
}
