package environments

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/services"
)

func TestServicesDoNotInheritStepmeshsServiceName(t *testing.T) {
	t.Setenv("OTEL_SERVICE_NAME", "pipeline")
	site := new(spanPort).direct(Site{Services: []services.Spec{{Name: "orders"}, {Name: "finance", Env: map[string]string{"OTEL_SERVICE_NAME": "ledger"}}}})
	assert.Equal(t, "orders", site.Services[0].Env["OTEL_SERVICE_NAME"])
	assert.Equal(t, "ledger", site.Services[1].Env["OTEL_SERVICE_NAME"])
}
