package environments

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/services"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

// Visit is a short look at an environment by a command that runs nothing. What it starts, it stops again.
type Visit struct {
	Site   Site
	Memory Memory
	// Data is the data folder. It is made only if a service has a stop command.
	Data   string
	Notify Notify
}

// WithAll starts every service, for as long as it takes to use the copy.
func (v Visit) WithAll(ctx context.Context, use func(*Copy) error) error {
	return v.with(ctx, &provider{all: true}, use)
}

// DryRun returns the catalog that some scenarios would run against, and says what they would start.
// It starts only the services whose steps are not known otherwise.
func (v Visit) DryRun(ctx context.Context, chosen *selection.Selection, use func(*catalog.Catalog) error) error {
	p := &provider{needs: chosen.Needs, dry: true}
	return v.with(ctx, p, func(c *Copy) error {
		found, err := c.Catalog()
		if err != nil {
			return err
		}
		if len(p.needed) > 0 {
			v.Notify("A run would start: " + p.list(p.needed))
		}
		return use(found)
	})
}

func (v Visit) with(ctx context.Context, p *provider, use func(*Copy) error) error {
	p.copy = &Copy{memory: v.Memory}
	p.notify = v.Notify
	if slices.ContainsFunc(v.Site.Services, func(spec services.Spec) bool { return spec.Stop != "" }) {
		// What a stop command is owed must be found again after a crash.
		if err := database.PrepareFolder(v.Data); err != nil {
			return err
		}
		p.dir = filepath.Join(servicesIn(absolute(v.Data)), NewID())
	} else {
		p.dir = filepath.Join(os.TempDir(), "stepmesh-"+NewID())
		defer os.RemoveAll(p.dir)
	}
	defer p.copy.stop()
	if err := p.bringUp(ctx, v.Site); err != nil {
		return err
	}
	return use(p.copy)
}
