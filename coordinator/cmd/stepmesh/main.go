// Stepmesh runs Gherkin scenarios across the step services of many teams.
package main

import (
	"os"

	"github.com/stepmesh/stepmesh/coordinator/internal/front/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
