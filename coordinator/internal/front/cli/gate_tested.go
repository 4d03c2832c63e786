package cli

import (
	"errors"
	"fmt"
	"strings"

	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// readTested makes the gate go by the scenarios that touch the component, in every project unless the command names some files.
func (g *gateCommand) readTested(args []string) error {
	g.request.EveryProject = g.tested != nil && g.Server != "" && len(args) == 0 && g.request.GetDefinition() == ""
	if g.request.GetAllowUnchecked() && !g.request.GetEveryProject() {
		return errors.New("--allow-unchecked is for --tested with a shared coordinator, and no paths or definition")
	}
	if g.tested == nil {
		return nil
	}
	if len(g.tested) > 1 || g.touching != nil {
		return errors.New("--tested takes one component, and chooses the scenarios that touch it; ask the gate once for each, and leave --touching out")
	}
	name, version, _ := strings.Cut(g.tested[0], "=")
	if name == "" || version == "" {
		return fmt.Errorf("--tested takes NAME=VERSION, and not %.80q", g.tested[0])
	}
	g.request.Tested = &apiv1.Tested{Component: name, Version: version}
	if g.Server == "" {
		g.touching = []string{name}
	}
	g.stored = g.stored || g.request.GetEveryProject()
	// The configuration says what a run takes by default, and not what a version must have passed.
	g.Tags = ""
	return nil
}
