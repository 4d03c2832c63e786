// Idle is a team of the benchmarks.
//
//	idle TEAM PATTERNS   serves empty steps
//	idle clock           serves steps that tell how late a wait has ended
//	idle bare            answers the step protocol's call, and does nothing else
package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"time"

	"google.golang.org/grpc"

	"github.com/stepmesh/stepmesh/internal/link"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/internal/workload"
)

var handlers = map[string]any{
	"i": func(*stepsdk.T, int) {}, "si": func(*stepsdk.T, string, int) {}, "is": func(*stepsdk.T, int, string) {}, "ss": func(*stepsdk.T, string, string) {},
}

func main() {
	team := stepsdk.NewTeam(os.Args[1])
	switch os.Args[1] {
	case "bare":
		log.Fatal(serveBare())
	case "clock":
		noted := stepsdk.NewKey[int64]("noted")
		team.Step("the time is noted", func(t *stepsdk.T) {
			fmt.Println("noted")
			noted.Set(t, time.Now().UnixNano())
		})
		team.Step("the wait of {int} ms is over", func(t *stepsdk.T, ms int64) error {
			then, err := noted.Get(t)
			fmt.Println(time.Now().UnixNano() - then - ms*1e6)
			return err
		})
	default:
		for _, step := range workload.Read(os.Args[2]) {
			team.Step(step.Pattern, handlers[step.Kinds])
		}
	}
	stepsdk.Main(team)
}

type bare struct {
	stepv1.UnimplementedStepServiceServer
}

func (bare) Execute(context.Context, *stepv1.ExecuteRequest) (*stepv1.ExecuteResponse, error) {
	return &stepv1.ExecuteResponse{}, nil
}

func serveBare() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err == nil {
		err = os.WriteFile(os.Getenv("STEPMESH_ADDRESS_FILE"), []byte(listener.Addr().String()+"\n"), 0o600)
	}
	if err != nil {
		return err
	}
	options, _, err := link.ServerOptions(listener.Addr().String())
	if err != nil {
		return err
	}
	server := grpc.NewServer(options...)
	stepv1.RegisterStepServiceServer(server, bare{})
	return server.Serve(listener)
}
