package services

import (
	"context"
	"errors"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/windows"
)

// detach keeps the console's Ctrl-C from reaching a process.
func detach(c *exec.Cmd) {
	c.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}

// shell returns a command that leads a process group of its own.
func shell(line string) *exec.Cmd {
	c := exec.CommandContext(context.Background(), "cmd")
	c.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd /S /C "` + line + `"`, CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	return c
}

func terminate(c *exec.Cmd) {
	_ = windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, uint32(c.Process.Pid))
}

func kill(c *exec.Cmd) {
	_ = exec.CommandContext(context.Background(), "taskkill", "/T", "/F", "/PID", strconv.Itoa(c.Process.Pid)).Run()
}

func pause(_ *exec.Cmd, paused bool) error {
	if paused {
		return errors.New("a service cannot be paused on Windows")
	}
	return nil
}

// leftBehind is false because a tree cannot be found once its root has ended.
func leftBehind(*exec.Cmd) bool { return false }
