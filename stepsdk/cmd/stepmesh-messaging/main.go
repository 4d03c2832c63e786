// Stepmesh-messaging serves the steps of a mapping file: it plays the participants of
// test cases against a system, over SOAP and REST.
package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/messaging"
)

const usage = `Usage: stepmesh-messaging MAPPING.yaml [--manifest]

Serves the steps of a mapping file as a team. STEPMESH_LISTEN and STEPMESH_REGISTER
apply as for any team. With --manifest it checks the file and prints the team's manifest.`

func main() {
	arguments := slices.DeleteFunc(slices.Clone(os.Args[1:]), func(argument string) bool { return argument == "--manifest" })
	if slices.Contains(arguments, "--help") || slices.Contains(arguments, "-h") {
		fmt.Println(usage)
		return
	}
	if len(arguments) != 1 || strings.HasPrefix(arguments[0], "-") {
		fmt.Fprintln(os.Stderr, usage)
		os.Exit(2)
	}
	if err := serve(arguments[0]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func serve(path string) error {
	service, err := messaging.Load(path)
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
