package wiring

import (
	"context"
	"reflect"
	"testing"

	"connectrpc.com/connect"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
)

// callAll makes every call of the API with an empty request, and returns the error of each by its name.
func callAll(ctx context.Context, t *testing.T) map[string]error {
	settings := config.Defaults()
	settings.Data = config.Text(t.TempDir())
	c, err := Open(ctx, settings)
	require.NoError(t, err)
	defer c.Close()
	errs := map[string]error{}
	services := reflect.ValueOf(*c.API)
	for i := range services.NumField() {
		service := services.Field(i)
		if service.Kind() != reflect.Interface {
			continue
		}
		require.False(t, service.IsNil(), "%s is not wired", services.Type().Field(i).Name)
		for j := range service.NumMethod() {
			call := service.Method(j)
			request := reflect.New(call.Type().In(1).Elem())
			answer := call.Call([]reflect.Value{reflect.ValueOf(ctx), request})
			err, _ := answer[1].Interface().(error)
			errs[service.Type().Method(j).Name] = err
		}
	}
	require.Contains(t, errs, "SubmitRun")
	return errs
}

// Pages call the services directly, so each must refuse a stranger without the help of the HTTP server.
func TestEveryCallRefusesAStrangerByItself(t *testing.T) {
	for name, err := range callAll(t.Context(), t) {
		if name != "SignIn" && name != "Join" {
			assert.ErrorIs(t, err, access.ErrStranger, name)
		}
	}
}

func TestACommandMayMakeAnyCallOnItsOwnRecord(t *testing.T) {
	errs := callAll(access.Direct(t.Context()), t)
	for name, err := range errs {
		if err != nil {
			assert.NotEqual(t, connect.CodeInternal, refusal.Code(err), "%s: %v", name, err)
		}
	}
	assert.NoError(t, errs["ListRuns"])
	assert.Error(t, errs["SubmitRun"], "only a shared coordinator starts served runs")
}
