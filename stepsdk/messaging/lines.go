package messaging

import "sync"

// lines holds the line of each scenario that is under way, and drops none before its end.
//
// The system may call at any moment of a scenario, so only a process that has been there all
// along can judge it. As the team's keeper of state, this binds each scenario to that process.
type lines struct {
	mu         sync.Mutex
	byScenario map[string]*line
}

func (l *lines) add(scenario string, added *line) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byScenario == nil {
		l.byScenario = map[string]*line{}
	}
	l.byScenario[scenario] = added
}

func (l *lines) find(scenario string) *line {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.byScenario[scenario]
}

func (l *lines) drop(scenario string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.byScenario, scenario)
}

// Holds says whether a scenario is under way here.
func (l *lines) Holds(scenario string) bool { return l.find(scenario) != nil }

// Open counts the scenarios that are under way here.
func (l *lines) Open() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.byScenario)
}

// Close has nothing to clean up: what a line has open ends with the process.
func (*lines) Close() {}
