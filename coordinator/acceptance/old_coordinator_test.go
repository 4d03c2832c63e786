//go:build unix

package acceptance

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"testing"

	"connectrpc.com/connect"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	"github.com/stepmesh/stepmesh/proto/stepmesh/api/v1/apiv1connect"
)

// publishesOnlyWhatItKnows needs the team alpha, and at <earlier> a coordinator with the project shop that answers as that of 0.1.0.
func (w *world) publishesOnlyWhatItKnows() {
	w.write("features/a.feature", journeys("after 1 hour alpha books one"))
	w.write("features/b.feature", journeys("alpha books two"))
	const run = "stepmesh run --team <alpha> "
	for _, flags := range []string{"features/a.feature --cut-waits 0", "features/b.feature --hold 1h"} {
		assert.Contains(w.t, w.mustRun(2, run+flags+" --publish <earlier>").stderr.String(), "upgrade it")
		assert.Empty(w.t, w.booked())
		w.mustRun(0, run+flags+" --server ''")
		w.booked()
	}
	for local := 1; local <= 2; local++ {
		assert.Contains(w.t, w.mustRun(2, fmt.Sprint("stepmesh publish --server <earlier> ", local)).stderr.String(), "upgrade it")
	}
	assert.Empty(w.t, w.must("ada", "RunService/ListRuns", object{"project": "shop"}).list("runs"))
	w.mustRun(0, run+"features/b.feature --publish <earlier>")
	assert.Len(w.t, w.must("ada", "RunService/ListRuns", object{"project": "shop"}).list("runs"), 1)
}

func TestNoCutOrHeldRunIsPublishedWhereItWouldOpenTheGate(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.shared("", "alpha")
	server, err := url.Parse(w.vars["server"])
	require.NoError(t, err)
	mux := http.NewServeMux()
	mux.Handle("/", httputil.NewSingleHostReverseProxy(server))
	const getProject = apiv1connect.ProjectServiceGetProjectProcedure
	mux.Handle(getProject, connect.NewUnaryHandlerSimple(getProject, func(context.Context, *apiv1.GetProjectRequest) (*apiv1.GetProjectResponse, error) {
		return &apiv1.GetProjectResponse{Project: &apiv1.Project{Name: "shop", Role: apiv1.Role_ROLE_MEMBER}}, nil
	}))
	w.vars["earlier"] = serveOnLoopback(t, mux)
	w.publishesOnlyWhatItKnows()
}

func publishToLastRelease(t *testing.T, released string) {
	w := newWorld(t)
	w.probe("alpha")
	listen := fmt.Sprint("127.0.0.1:", testbed.FixedPorts(t, 1))
	w.write("server.yaml", w.expand("teams: [<alpha>]\n"))
	w.server = w.start(filepath.Join(released, "stepmesh") + " serve --config server.yaml --data server --listen " + listen)
	w.await("the coordinator serves", func() bool { return invitationLink.MatchString(w.server.stdout.String()) })
	w.vars["server"] = "http://" + listen
	w.vars["earlier"] = w.vars["server"]
	token := w.join("ada", invitationLink.FindStringSubmatch(w.server.stdout.String())[1])
	w.env = append(w.env, "XDG_CONFIG_HOME="+w.path("config"), "STEPMESH_TOKEN="+token, "STEPMESH_PROJECT=shop")
	w.must("ada", "ProjectService/CreateProject", object{"name": "shop"})
	w.publishesOnlyWhatItKnows()
}
