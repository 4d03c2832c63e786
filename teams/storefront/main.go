// Storefront is the shoe shop's web front.
// One process holds the component and the steps that drive it. The steps that need a browser are team web's.
package main

import (
	"log"
	"os"

	"github.com/stepmesh/stepmesh/stepsdk"
)

func main() {
	component, err := start("http://127.0.0.1:" + os.Getenv("STEPMESH_PORT_ORDERS"))
	if err != nil {
		log.Fatal(err)
	}
	defer component.Close()
	stepsdk.Main(newTeam(component.URL))
}
