// Probe is the team that Stepmesh's acceptance tests run against.
//
// Its name is PROBE_TEAM, and most of its patterns start with that. It works in the
// current folder. Each handler first appends a line to the file "ledger", with no
// check for repeats, so the ledger shows what really ran. A gate is a file there.
package main

import (
	"encoding/json"
	"log"
	"os"
	"strconv"
	"time"

	"github.com/stepmesh/stepmesh/stepsdk"
)

var name = os.Getenv("PROBE_TEAM")

func main() {
	limit, _ := strconv.Atoi(os.Getenv("PROBE_CAP"))
	options := []stepsdk.TeamOption{stepsdk.Contact("#" + name), stepsdk.Version(os.Getenv("PROBE_VERSION")), stepsdk.MaxConcurrent(uint32(limit))}
	if glob := os.Getenv("PROBE_STEPS"); glob != "" {
		options = append(options, stepsdk.StepsFiles(os.DirFS("."), glob))
	}
	team := stepsdk.NewTeam(name, options...)
	addSteps(team)
	addEvidenceSteps(team)
	addLateSteps(team)
	addSecretSteps(team)
	addHooks(team)
	addPatterns(team, os.Getenv("PROBE_PATTERNS"))
	stepsdk.Main(team)
}

func enter(t *stepsdk.T, entry string) {
	line, _ := json.Marshal(map[string]any{
		"Team": name, "Entry": entry, "Time": time.Now(), "Execution": t.ExecutionID(), "Process": os.Getpid(),
		"Instance": os.Getenv("PROBE_INSTANCE"), "Scenario": t.Scenario().ID,
	})
	ledger, err := os.OpenFile("ledger", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err == nil {
		_, err = ledger.Write(append(line, '\n'))
	}
	if err != nil || ledger.Close() != nil {
		log.Fatal("the ledger cannot be written: ", err)
	}
}

func open(gate string) bool {
	_, err := os.Stat(gate)
	return err == nil
}

// hold returns when the gate opens, or with an error when stop is closed.
func hold(t *stepsdk.T, gate string, stop <-chan struct{}) error {
	for !open(gate) {
		select {
		case <-stop:
			return t.Context().Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}
