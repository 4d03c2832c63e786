// Returns takes shoes back, and decides on the refund.
// One process holds the component and the steps that drive it.
package main

import (
	"log"

	"github.com/stepmesh/stepmesh/stepsdk"
)

func main() {
	component, err := start()
	if err != nil {
		log.Fatal(err)
	}
	defer component.Close()
	stepsdk.Main(newTeam(component.URL))
}
