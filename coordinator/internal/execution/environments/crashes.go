package environments

import (
	"context"
	"log/slog"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/services"
)

// holdServices gives the copy the set of services in a folder.
func (c *Copy) holdServices(ctx context.Context, dir string) error {
	set, err := services.Hold(ctx, dir)
	if err != nil {
		return err
	}
	c.services = set
	if !c.site.restartsServices {
		return nil
	}
	return set.RestartAfterCrashes()
}

// logCrashes is the chore that tells the operator of the services that have ended by themselves.
func (s *Shared) logCrashes(context.Context) error {
	crashes, err := services.TakeCrashes(servicesIn(s.launcher.Dir))
	for _, crash := range crashes {
		log := slog.With("service", crash.Service, "copy", crash.Copy, "reason", crash.Reason, "log", crash.Log)
		if crash.BackOff == 0 {
			log.Warn("a service has crashed, and stays down until its scenario brings it back")
			continue
		}
		log.Warn("a service has crashed, and is started again", "after", crash.BackOff.String())
	}
	return err
}
