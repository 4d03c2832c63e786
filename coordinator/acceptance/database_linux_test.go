package acceptance

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

func onlyInFull(t *testing.T) {
	if os.Getenv("STEPMESH_FULL") != "1" {
		t.Skip("only with STEPMESH_FULL=1")
	}
}

func (w *world) awaitReadiness(text string) {
	w.await("/readyz says "+text, func() bool {
		_, body := w.send("", http.MethodGet, "/readyz", nil) //nolint:bodyclose // send does.
		return strings.HasPrefix(string(body), text)
	})
}

func TestFullSIGTERMEndsACoordinatorWhoseDatabaseIsSilent(t *testing.T) {
	onlyInFull(t)
	server := testbed.StartPostgreSQL(t)
	proxy := testbed.StartProxy(t, server.Address())
	w := newWorld(t)
	w.shared("lease: 2s\ndrain: 1s\ndatabase: "+strings.Replace(server.NewDatabase(t), server.Address(), proxy.Address(), 1), "alpha")
	w.write("features/a.feature", outline(4, "alpha holds until open", "alpha books <n>"))
	w.background = w.start("stepmesh run --parallel 4")
	w.await("the steps run", func() bool { return w.count("holds") == 4 })
	proxy.SilenceNew(true)
	proxy.Silence()
	w.write("open", "")
	w.awaitReadiness("the database")
	w.await("the log says why", func() bool { return strings.Contains(w.server.stderr.String(), "cannot commit") })
	began := time.Now()
	w.stopServer()
	t.Log("stopped after", time.Since(began))

	proxy.SilenceNew(false)
	w.startServer("--config server.yaml")
	w.mustRun(0, "stepmesh follow 1")
	assert.Equal(t, map[string]int{"alpha": 4}, w.doneOnce("books"))
}

// smallDisk returns a folder on a disk of its own. For that it runs the test again with mounts of its own, and then returns "" here.
func smallDisk(t *testing.T) string {
	onlyInFull(t)
	if os.Geteuid() != 0 {
		t.Skip("mounting a small disk needs root")
	}
	const inside = "SMALL_DISK"
	if dir := os.Getenv(inside); dir != "" {
		require.NoError(t, syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=16m,mode=0777"))
		return dir
	}
	// PostgreSQL's user cannot enter the test's own folder.
	dir, err := os.MkdirTemp("", "stepmesh-disk-") //nolint:usetesting // See above.
	require.NoError(t, err)
	defer os.Remove(dir)
	again := exec.Command("unshare", "--mount", os.Args[0], "-test.v", "-test.run", "^"+t.Name()+"$")
	again.Env = append(os.Environ(), inside+"="+dir)
	out, err := again.CombinedOutput()
	require.NoError(t, err, string(out))
	require.Contains(t, string(out), "--- PASS: "+t.Name())
	return ""
}

func TestFullSQLiteGoesOnAfterAFullDisk(t *testing.T) {
	disk := smallDisk(t)
	if disk == "" {
		return
	}
	w := newWorld(t)
	require.NoError(t, os.Symlink(disk, w.path("server")))
	w.shared("", "alpha")
	w.goThroughAFullDisk(disk)
}

func TestFullPostgreSQLGoesOnAfterAFullDisk(t *testing.T) {
	disk := smallDisk(t)
	if disk == "" {
		return
	}
	const nobody = 65534
	require.NoError(t, os.Chown(disk, nobody, nobody))
	address := testbed.StartPostgreSQL(t).NewDatabase(t)
	db, err := sql.Open("pgx", address)
	require.NoError(t, err)
	defer db.Close()
	_, err = db.Exec(`CREATE TABLESPACE small LOCATION '` + disk + `'`)
	require.NoError(t, err)
	w := newWorld(t)
	w.shared("database: "+address+"?default_tablespace=small", "alpha")
	w.goThroughAFullDisk(disk)
}

func (w *world) goThroughAFullDisk(disk string) {
	w.write("features/a.feature", outline(40, "alpha holds until open", "alpha books <n>", "after 100ms alpha books again-<n>"))
	w.background = w.start("stepmesh run --parallel 40")
	w.await("the steps run", func() bool { return w.count("holds") == 40 })
	filler, err := os.Create(filepath.Join(disk, "filler"))
	require.NoError(w.t, err)
	_, err = io.Copy(filler, rand.Reader)
	require.ErrorIs(w.t, err, syscall.ENOSPC)
	require.NoError(w.t, filler.Close())

	w.write("large.feature", outline(5000, "alpha books refused-<n>"))
	w.write("open", "")
	assert.Contains(w.t, w.mustRun(2, "stepmesh run large.feature").stderr.String(), "the database's disk is full")
	w.awaitReadiness("the database's disk is full")
	assert.Contains(w.t, w.server.stderr.String(), "cannot commit: the database's disk is full")

	require.NoError(w.t, os.Remove(filler.Name()))
	w.awaitReadiness("ready")
	require.Zero(w.t, w.finish(w.background).status(), w.background)
	assert.Equal(w.t, map[string]int{"alpha": 80}, w.doneOnce("books"))
}

func TestFullAWaitKeepsItsLengthWhenPostgreSQLsClockSteps(t *testing.T) {
	onlyInFull(t)
	libraries, _ := filepath.Glob("/usr/lib/*/faketime/libfaketime.so.1")
	require.NotEmpty(t, libraries, "install Debian's faketime")
	lead, err := os.CreateTemp("", "stepmesh-lead-") //nolint:usetesting // PostgreSQL's user must read it.
	require.NoError(t, err)
	defer os.Remove(lead.Name())
	require.NoError(t, lead.Chmod(0o644))
	step := func(seconds int) {
		_, err := lead.WriteAt(fmt.Appendf(nil, "%+04d\n", seconds), 0)
		require.NoError(t, err)
	}
	step(0)
	server := testbed.StartPostgreSQL(t, "LD_PRELOAD="+libraries[0], "FAKETIME_TIMESTAMP_FILE="+lead.Name(), "FAKETIME_NO_CACHE=1", "FAKETIME_DONT_FAKE_MONOTONIC=1")
	w := newWorld(t)
	w.shared("lease: 3s\nsweep: 1s\ndatabase: "+server.NewDatabase(t), "alpha")
	for i, seconds := range []int{60, -600} {
		before := fmt.Sprint("books before-", i)
		after := fmt.Sprint("books after-", i)
		w.write("features/a.feature", outline(1, "alpha "+before, "after 5s alpha "+after))
		w.background = w.start("stepmesh run")
		w.await("the first step has run", func() bool { return w.count(before) == 1 })
		step(seconds)
		require.Zero(t, w.finish(w.background).status(), w.background)
		waited := w.line("alpha " + after).Time.Sub(w.line("alpha " + before).Time)
		t.Log("waited", waited)
		assert.GreaterOrEqual(t, waited, 5*time.Second)
		assert.Equal(t, i+1, strings.Count(w.server.stderr.String(), "the database's clock has jumped"))
	}
}
