package cli

import "os"

// keyboard reads the terminal.
type keyboard struct{}

func (keyboard) Read(p []byte) (int, error) { return os.Stdin.Read(p) }
