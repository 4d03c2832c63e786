package environments

import (
	"cmp"
	"context"
	"os"
	"os/user"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/locks"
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
