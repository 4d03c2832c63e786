package plan_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
)

func TestTagsThatLookLikeLocks(t *testing.T) {
	for want, tags := range map[plan.Doubt]string{
		plan.Certainly: "@lock=db @lock(db) @locks:db @LOCK[db] @lock/db @lock：db @lock: @lock:, @exclusive:db @exclusive=true @exclusive,",
		plan.Probably:  `@exclusiv @exlusive @Exclusively @exclusvie @lock @lokc:db @lck:db @locking:db @lock:db;queue @lock:"db" @lock::db @lock:(db)`,
		plan.Possibly:  "@lock-screen @lock_db @locks.db",
		plan.NoDoubt:   "@lock:db @Lock:DB,queue @lock:db, @lock:db:eu @exclusive @EXCLUSIVE @locked @locked-out @unlock @mock:payments @clock:frozen @loc:nl @inclusive @exclusive-offer @smoke @",
	} {
		for tag := range strings.FieldsSeq(tags) {
			got, _ := plan.MisspeltLock(tag)
			assert.Equal(t, want, got, tag)
		}
	}
	_, message := plan.MisspeltLock("@locks(db;queue)")
	assert.Equal(t, "the tag @locks(db;queue) locks nothing. A lock is written as @lock:db,queue", message)
}
