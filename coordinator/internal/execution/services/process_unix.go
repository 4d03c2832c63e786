//go:build unix

package services

import (
	"context"
	"os/exec"
	"syscall"
)

// detach keeps the terminal's Ctrl-C and hang-up from reaching a process.
func detach(c *exec.Cmd) { c.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// shell returns a command that leads a process group of its own.
func shell(line string) *exec.Cmd {
	c := exec.CommandContext(context.Background(), "/bin/sh", "-c", line)
	c.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return c
}

// terminate also wakes a process that is paused.
func terminate(c *exec.Cmd) {
	_ = syscall.Kill(-c.Process.Pid, syscall.SIGTERM)
	_ = pause(c, false)
}

func kill(c *exec.Cmd) { _ = syscall.Kill(-c.Process.Pid, syscall.SIGKILL) }

func pause(c *exec.Cmd, paused bool) error {
	if paused {
		return syscall.Kill(-c.Process.Pid, syscall.SIGSTOP)
	}
	return syscall.Kill(-c.Process.Pid, syscall.SIGCONT)
}

func leftBehind(c *exec.Cmd) bool { return syscall.Kill(-c.Process.Pid, 0) == nil }
