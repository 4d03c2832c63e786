package environments

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/user"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/locks"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry/consul"
)

// sharedLocks returns nil unless the teams come from a Consul that other records may use too.
func (c *Copy) sharedLocks() *locks.Settings {
	if c.watch == nil {
		return nil
	}
	return &locks.Settings{Key: c.watch.Locks(), Who: whoAmI(), Lease: locks.Lease}
}

func whoAmI() string {
	// A name that cannot be read is left out.
	machine, _ := os.Hostname()
	machine = cmp.Or(machine, "another machine")
	account, err := user.Current()
	if err != nil {
		return machine
	}
	return account.Username + "@" + machine
}

// CheckLocks refuses a caller whose Consul token cannot take the environment's locks.
func (c *Copy) CheckLocks(ctx context.Context) error {
	if c.watch == nil {
		return nil
	}
	if err := c.watch.Locks().CheckAccess(ctx); err != nil {
		return errorOf(ErrNotReady, "%v", err)
	}
	return nil
}

// GiveBackLocks tells other records of the locks that a command's run no longer keeps. A shared coordinator does that by itself.
func GiveBackLocks(ctx context.Context, run *recordv1.Run, tickets locks.Tickets, now func() time.Time) error {
	address := run.GetLaunch().GetConsul()
	if address == "" || run.GetServed() {
		return nil
	}
	watch, err := consul.Watch(ctx, address, run.GetEnvironment())
	if err != nil {
		return fmt.Errorf("other records cannot be told, and go on waiting; release the run again when Consul answers: %w", err)
	}
	defer watch.Close()
	settings := locks.Settings{Key: watch.Locks(), Who: whoAmI(), Lease: locks.Lease}
	locks.NewKeeper(settings, run.GetEnvironment(), tickets, now, func(int64) {}).Leave(ctx)
	return nil
}
