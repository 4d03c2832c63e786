package dispatch

import (
	"sync"
	"time"
)

// outages remembers since when each team has been out of reach. Steps share that
// time, so a hundred scenarios do not each wait in full for a team that is down.
type outages struct {
	mu    sync.Mutex
	teams map[string]outage
}

type outage struct{ since, lastSeen time.Time }

// observe notes that a team is out of reach now, and says for how long it has been.
// An old observation does not count: the team may have been back in between.
func (o *outages) observe(team string, patience time.Duration) time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	now := time.Now()
	known, ok := o.teams[team]
	if !ok || now.Sub(known.lastSeen) > patience/2+time.Second {
		known.since = now
	}
	if o.teams == nil {
		o.teams = map[string]outage{}
	}
	o.teams[team] = outage{known.since, now}
	return now.Sub(known.since)
}

func (o *outages) end(team string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.teams, team)
}
