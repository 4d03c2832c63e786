// Kit is a team for each sample of Cucumber's compatibility kit. Its argument names
// the sample, and it runs in that sample's folder. Each registers the definitions
// that the sample's messages list, in their order.
package main

import (
	"errors"
	"log"
	"os"

	"github.com/stepmesh/stepmesh/stepsdk"
)

type (
	team = stepsdk.Team
	step = stepsdk.T
)

func main() {
	for _, samples := range []map[string]func(*team){statusSamples, hookSamples, argumentSamples, attachmentSamples} {
		if register := samples[os.Args[1]]; register != nil {
			kit := stepsdk.NewTeam("kit")
			register(kit)
			stepsdk.Main(kit)
			return
		}
	}
	log.Fatalf("no team for the sample %q", os.Args[1])
}

func pass(*step) error      { return nil }
func fail(*step) error      { return errors.New("whoops") }
func pend(t *step) error    { return t.Pending("") }
func skip(t *step) error    { return t.Skip("") }
func takeOne(*step, string) {}

// passing registers steps that take nothing and pass.
func passing(patterns ...string) func(*team) {
	return func(k *team) {
		for _, pattern := range patterns {
			k.Step(pattern, pass)
		}
	}
}
