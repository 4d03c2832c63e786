package report

import (
	"fmt"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/services"
)

// Copy says what a copy of an environment is for, and how to get in.
func Copy(c services.Copy) string {
	state := "was left by a process that is gone, and stays for a while for 'stepmesh resume'"
	switch {
	case !c.Alive:
		state = "could not be taken down"
	case !c.KeptUntil.IsZero():
		state = "is kept until " + c.KeptUntil.Local().Format("2006-01-02 15:04:05")
	case c.Held && c.Run == 0:
		state = "is ready, or on its way"
	case c.Held:
		state = "is in use"
	}
	about := "environment " + c.Environment
	if c.Run != 0 {
		about = list(about, fmt.Sprint("run ", c.Run))
	}
	lines := []string{fmt.Sprintf("%s (%s) %s.", c.Name, about, state)}
	lines = append(lines, c.Reach.Notes...)
	if c.Alive {
		lines = append(lines, "To use it: stepmesh run --env "+c.Environment+" "+c.Flags())
	}
	lines = append(lines, "Its logs are in "+c.Dir)
	if !c.Held {
		lines = append(lines, "To take it down: stepmesh env remove "+c.Name)
	}
	return Plain(strings.Join(lines, "\n  "))
}
