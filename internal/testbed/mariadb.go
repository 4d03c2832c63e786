package testbed

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// StartMariaDB starts a server that stops with the test, and returns the URL of an empty database. options go to the server.
func StartMariaDB(t testing.TB, options ...string) string {
	t.Helper()
	server := Program(t, "mariadbd")
	dir := t.TempDir()
	common := []string{"--no-defaults", "--datadir=" + filepath.Join(dir, "data"), "--innodb-log-file-size=4M", "--character-set-server=utf8mb4"}
	if os.Geteuid() == 0 {
		common = append(common, "--user=root")
	}
	install := exec.CommandContext(t.Context(), Program(t, "mariadb-install-db"), append(common, "--skip-test-db")...)
	if out, err := install.CombinedOutput(); err != nil {
		t.Fatalf("mariadb-install-db: %v\n%s", err, out)
	}
	setup := filepath.Join(dir, "setup.sql")
	err := os.WriteFile(setup, []byte("CREATE DATABASE test;\nGRANT ALL ON *.* TO stepmesh@'127.0.0.1' IDENTIFIED BY 'only-for-tests';\n"), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	port := FixedPorts(t, 1)
	common = append(common, "--bind-address=127.0.0.1", fmt.Sprint("--port=", port), "--skip-name-resolve", "--socket="+filepath.Join(dir, "s"), "--init-file="+setup)
	startServer(t, port, server, append(common, options...)...)
	return fmt.Sprintf("mysql://stepmesh:only-for-tests@127.0.0.1:%d/test", port)
}

// startServer runs a program until the test ends, and waits for it to listen.
func startServer(t testing.TB, port int, program string, args ...string) {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	process := exec.CommandContext(context.Background(), program, args...)
	process.Stdout = log
	process.Stderr = log
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = process.Process.Kill()
		_ = process.Wait()
	})
	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", fmt.Sprint("127.0.0.1:", port))
		if err == nil {
			_ = conn.Close()
			return
		}
	}
	out, _ := os.ReadFile(log.Name())
	t.Fatalf("%s does not listen:\n%s", program, out)
}
