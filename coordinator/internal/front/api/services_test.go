package api

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"sync/atomic"
	"testing"

	"connectrpc.com/connect"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	rpc "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1/apiv1connect"
)

func procedures() []string {
	var all []string
	protoregistry.GlobalFiles.RangeFilesByPackage("stepmesh.api.v1", func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			service := file.Services().Get(i)
			for j := range service.Methods().Len() {
				all = append(all, fmt.Sprintf("/%s/%s", service.FullName(), service.Methods().Get(j).Name()))
			}
		}
		return true
	})
	return all
}

func TestStrangersMayOnlySignInAndJoin(t *testing.T) {
	var reached []string
	guarded := guard(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { reached = append(reached, r.URL.Path) }))
	for _, path := range append(procedures(), "/", "/stepmesh.api.v1.AccountService/", "/stepmesh.api.v1.AccountService.SignIn", "/stepmesh.api.v1.User/name") {
		guarded.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, path, nil))
	}
	assert.ElementsMatch(t, []string{rpc.AccountServiceSignInProcedure, rpc.AccountServiceJoinProcedure}, reached)
}

func TestTheLimitOfARequestComesFromItsProtoFile(t *testing.T) {
	assert.EqualValues(t, maxPublic, limitOf(rpc.AccountServiceSignInProcedure))
	assert.EqualValues(t, maxOrdinary, limitOf(rpc.RunServiceGetRunProcedure))
	assert.EqualValues(t, maxRequest, limitOf(rpc.RunServiceSubmitRunProcedure))
}

func TestEveryCallOfTheProtoFilesIsServed(t *testing.T) {
	handlers := Dial("http://127.0.0.1", "", nil).handlers(connect.WithHandlerOptions())
	for _, procedure := range procedures() {
		assert.Contains(t, handlers, path.Dir(procedure)+"/")
	}
}

func TestAClientTriesAgainOnlyWhatMayBeRepeated(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1)%2 == 1 {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		w.Header().Set("Content-Type", "application/proto")
	}))
	defer server.Close()
	projects := Dial(server.URL, "token", func(string) {}).Projects
	_, err := projects.GetProject(t.Context(), &apiv1.GetProjectRequest{})
	require.NoError(t, err)
	_, err = projects.CreateProject(t.Context(), &apiv1.CreateProjectRequest{})
	assert.ErrorContains(t, err, "no coordinator answers")
	assert.EqualValues(t, 3, requests.Load())
}
