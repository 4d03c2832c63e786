package acceptance

import (
	"fmt"
	"io"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// terminal is the side of a pseudo-terminal at which a person sits.
type terminal struct {
	*os.File
	// device is the path of the side that a program gets.
	device string
	screen buffer
}

func newTerminal(t *testing.T) *terminal {
	file, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)
	t.Cleanup(func() { _ = file.Close() })
	require.NoError(t, unix.IoctlSetPointerInt(int(file.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(file.Fd()), unix.TIOCGPTN)
	require.NoError(t, err)
	term := &terminal{File: file, device: fmt.Sprint("/dev/pts/", number)}
	// Reading fails while nobody has the other side open.
	other, err := os.OpenFile(term.device, os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)
	t.Cleanup(func() { _ = other.Close() })
	go func() { _, _ = io.Copy(&term.screen, file) }()
	return term
}

func TestAtATerminalRunOffersTheChoices(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.probe("alpha")
	w.write("features/a.feature", "Feature: F\n  Scenario: One\n    Given alpha holds until go\n    Then alpha sees paid\n  Scenario: Two\n    Then alpha fails\n")
	term := newTerminal(t)
	answer := func(line, reply string) {
		_, err := term.WriteString(line + "\n")
		require.NoError(t, err)
		w.awaitText(&term.screen, reply)
	}
	w.background = w.start(fmt.Sprintf("stepmesh run --team <alpha> --hold 1h --parallel 1 <%s 2>%[1]s", term.device), "TERM=xterm")
	answer("end", "no scenario is held now")
	w.write("go", "")
	w.awaitText(&term.screen, `type "continue 0" or "end 0"`)
	w.awaitText(&term.screen, `type "continue 1" or "end 1"`)
	answer("yes", `type "continue" or "end"`)
	answer("c", "one of [0 1]")
	answer("End 1", "scenario 1 cleans up")
	w.write("paid", "")
	answer("c", "scenario 0 goes on")
	assert.Equal(t, 1, w.finish(w.background).status())
	assert.Contains(t, w.last.stdout.String(), "2 scenarios (1 passed, 1 failed)")
	assert.Equal(t, []string{"alpha holds go", "alpha looks for paid", "alpha fails", "alpha looks for paid"}, w.entries())
}
