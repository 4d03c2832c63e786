package environments

import (
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/runner"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/services"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Copies is those of an environment that one run has. The first has the port for spans.
type Copies []*Copy

// each works on them side by side, and returns the first error.
func (all Copies) each(do func(i int, c *Copy) error) error {
	var group errgroup.Group
	for i, c := range all {
		group.Go(func() error { return do(i, c) })
	}
	return group.Wait()
}

// ForRunner returns them as a job uses them.
func (all Copies) ForRunner() []runner.Copy {
	var used []runner.Copy
	for _, c := range all {
		used = append(used, c.forRunner(c.mesh, false))
	}
	return used
}

// Close closes the connections. The services linger for a resume.
func (all Copies) Close() {
	for _, c := range all {
		c.close()
	}
}

// Stop stops the services, and keeps the port for spans open to the last.
func (all Copies) Stop() {
	spans := all[0].spans
	all[0].spans = nil
	var stopping sync.WaitGroup
	for _, c := range all {
		stopping.Go(c.stop)
	}
	stopping.Wait()
	if spans != nil {
		spans.close()
	}
}

// Assign notes beside their services which run they belong to.
func (all Copies) Assign(run *recordv1.Run) error {
	return all.note(services.About{Environment: run.GetEnvironment(), Run: run.GetId(), SpansTo: run.GetLaunch().GetOtlpAddress()})
}

func (all Copies) note(about services.About) error {
	return all.each(func(_ int, c *Copy) error {
		if c.services == nil {
			return nil
		}
		return c.services.Note(about)
	})
}

// withServices returns those that have started any.
func (all Copies) withServices() Copies {
	return slices.DeleteFunc(slices.Clone(all), func(c *Copy) bool { return c.services == nil || len(c.services.Specs()) == 0 })
}

func servicesIn(data string) string { return filepath.Join(data, "services") }

// Up returns the copies of environments that are up from a data folder.
func Up(data string) []services.Copy {
	up, _ := services.List(servicesIn(absolute(data)))
	return up
}
