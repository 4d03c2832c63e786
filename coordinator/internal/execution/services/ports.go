package services

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
	"sync/atomic"
)

// portVariable holds a service's first port. The variables of all other ports start with it.
const portVariable = "STEPMESH_PORT"

// takePorts returns the service's ports by their variables. Each that it does not have yet is a free one.
func (s Spec) takePorts() map[string]string {
	// What is wrong with them is reported once they are complete.
	given, _ := s.variables()
	variables := []string{portVariable}
	for _, name := range s.Ports {
		variables = append(variables, Variable(portVariable+"_", s.Name+"_"+name))
	}
	ports := map[string]string{}
	for _, variable := range variables {
		ports[variable] = given[variable]
		if ports[variable] == "" {
			ports[variable] = freePort()
		}
	}
	return ports
}

// nextPort starts at random, so that two processes seldom offer the same port before either is taken.
var nextPort = sync.OnceValue(func() *atomic.Uint32 {
	n := &atomic.Uint32{}
	n.Store(rand.Uint32())
	return n
})

// freePort stays below the ports that the system gives out, so that a service finds its own free again at a restart.
func freePort() (port string) {
	for range 1000 {
		port = fmt.Sprint(10_000 + nextPort().Add(1)%10_000)
		if listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:"+port); err == nil {
			_ = listener.Close()
			break
		}
	}
	return port
}
