// Stepmesh-messaging serves the steps of a file: calls, queries and events, and the
// participants of test cases over SOAP and REST.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/pflag"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/internal/glue"
	"github.com/stepmesh/stepmesh/stepsdk/internal/stepsfile"
	"github.com/stepmesh/stepmesh/stepsdk/messaging"
)

const usage = `Usage: stepmesh-messaging FILE.yaml [--steps FILE]... [--shared] [--manifest]

Serves the steps and mappings of a file as a team. STEPMESH_LISTEN and STEPMESH_REGISTER
apply as for any team.

  --steps FILE   publish the composite steps of a .steps file, or of a folder of them
  --shared       other teams may have the file's steps too, and a scenario chooses a team
  --manifest     check the file, print the team's manifest, and exit`

// options is what the command line says. Package stepsdk reads --manifest itself.
type options struct {
	mapping string
	steps   []string
	shared  bool
}

func main() {
	given, err := parse(os.Args[1:])
	if errors.Is(err, pflag.ErrHelp) {
		fmt.Println(usage)
		return
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%v\n\n%s\n", err, usage)
		os.Exit(2)
	}
	if err := serve(given); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func parse(arguments []string) (options, error) {
	var given options
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.Usage = func() {}
	flags.StringArrayVar(&given.steps, "steps", nil, "")
	flags.BoolVar(&given.shared, "shared", false, "")
	err := flags.Parse(slices.DeleteFunc(slices.Clone(arguments), func(argument string) bool { return argument == "--manifest" }))
	if err != nil {
		return given, err
	}
	if flags.NArg() != 1 {
		return given, errors.New("name one mapping file")
	}
	given.mapping = flags.Arg(0)
	return given, nil
}

func load(given options) (*messaging.Service, error) {
	service, err := messaging.Load(given.mapping)
	if err != nil {
		return nil, err
	}
	manifest := (*glue.Team)(service.Team).Manifest()
	for _, path := range given.steps {
		if err := stepsfile.AddPath(manifest, path); err != nil {
			return nil, fmt.Errorf("--steps: %w", err)
		}
	}
	if len(manifest.GetPatterns()) == 0 && given.steps == nil {
		return nil, fmt.Errorf("%s has no steps; give it steps, or channels and mappings, or name composite steps with --steps", given.mapping)
	}
	if len(manifest.GetPatterns()) == 0 && given.shared {
		return nil, fmt.Errorf("--shared marks nothing, as %s has no steps", given.mapping)
	}
	for _, p := range manifest.GetPatterns() {
		p.Shared = given.shared
	}
	return service, nil
}

func serve(given options) error {
	service, err := load(given)
	if err != nil {
		return err
	}
	if !slices.Contains(os.Args, "--manifest") {
		inbox, err := service.Listen(context.Background())
		if err != nil {
			return err
		}
		defer inbox.Close()
	}
	stepsdk.Main(service.Team)
	return nil
}
