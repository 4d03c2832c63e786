// Package wiring puts the parts of a coordinator together. It is the only package that knows them all, and it has no logic of its own.
//
// [Open] gives a command every job and service over its record. [Serve] starts the same parts as a shared coordinator.
package wiring

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/survey"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/chores"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/publish"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/timers"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/tracing"
	"github.com/stepmesh/stepmesh/coordinator/internal/front/api"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/conclude"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/convert"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/accounts"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/local"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/pipelines"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	"github.com/stepmesh/stepmesh/coordinator/internal/store"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/backup"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// Coordinator is an open record with all that works on it. The exported parts are those that commands use.
type Coordinator struct {
	// API is called with a context that has a caller, such as [access.Direct] gives.
	API        *api.Services
	Executor   *local.Executor
	Gatekeeper *pipelines.Gatekeeper
	Publishing *publish.Source
	Notices    *conclude.Notices
	// HoldNotices tells of the holds that begin.
	HoldNotices *conclude.Holds

	settings config.Settings
	// dir is the data folder.
	dir     string
	store   *store.Store
	bus     *timers.Bus
	backend *tracing.Backend
	chores  *chores.Group
	jobs    jobs
	// accounts is API.Accounts, with what signing in needs beyond the API.
	accounts *accounts.Service
}

// RecordOf says where the settings keep the record.
func RecordOf(c config.Settings) database.Location {
	return database.Location{Dir: string(c.Data), Database: string(c.Database), Lease: time.Duration(c.Lease)}
}

// Open opens the record for a command, and makes it if need be.
func Open(ctx context.Context, settings config.Settings) (*Coordinator, error) {
	return open(ctx, settings, "")
}

// OpenForData is [Open] for a command that looks at a site's test data. It starts none of the site's services.
func OpenForData(ctx context.Context, settings config.Settings, site environments.Site) (*Coordinator, error) {
	c, err := Open(ctx, settings)
	if err != nil {
		return nil, err
	}
	site.Services = nil
	if err := c.jobs.environments.Add(site); err != nil {
		_ = c.Close()
		return nil, err
	}
	return c, nil
}

// open starts nothing. url is where people reach the coordinator, if it is shared.
func open(ctx context.Context, settings config.Settings, url string) (*Coordinator, error) {
	dir, err := filepath.Abs(string(settings.Data))
	if err != nil {
		return nil, err
	}
	at := RecordOf(settings)
	at.TakeOver = url != ""
	record, err := store.Open(ctx, at)
	if err != nil {
		return nil, err
	}
	backend, err := tracing.OpenBackend(ctx)
	if err != nil {
		_ = record.Close()
		return nil, err
	}
	scratch := filepath.Join(dir, "nats")
	if record.Shared() {
		scratch = filepath.Join(os.TempDir(), "stepmesh-nats")
	}
	c := &Coordinator{
		settings: settings, dir: dir, store: record, backend: backend,
		bus: timers.NewBus(string(settings.NATS), scratch), chores: chores.NewGroup(),
	}
	c.wireJobs(url)
	c.wireServices(url)
	return c, nil
}

// Close closes the record and the connections.
func (c *Coordinator) Close() error {
	c.chores.Stop()
	c.bus.Close()
	if c.backend != nil {
		c.backend.Close()
	}
	return c.store.Close()
}

// Backup writes the record as it is at one moment.
func (c *Coordinator) Backup(ctx context.Context, w io.Writer) error { return c.store.Backup(ctx, w) }

// Restore fills an empty record from a backup, as [backup.Restore] does.
func Restore(ctx context.Context, settings config.Settings, from io.Reader, carryOn bool) (unfinished []int64, err error) {
	return backup.Restore(ctx, RecordOf(settings), from, carryOn, func(counted queue.Progress) ([]byte, error) {
		progress, err := convert.Progress(counted)
		if err != nil {
			return nil, err
		}
		return proto.Marshal(progress)
	})
}

// Survey returns what looks at a site for a command that runs nothing.
func Survey(settings config.Settings, site environments.Site, notify environments.Notify) survey.Survey {
	touched := func(t *apiv1.Touched) { notify(report.Touched(t)) }
	return survey.Survey{Site: site, Record: RecordOf(settings), Notify: notify, Touched: touched}
}
