package link_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/internal/link"
)

func TestOnlyLoopbackIsServedWithoutTLS(t *testing.T) {
	for _, address := range []string{"127.0.0.1:7001", "[::1]:7001", "localhost:7001"} {
		_, secure, err := link.ServerOptions(address)
		assert.NoError(t, err)
		assert.False(t, secure)
	}
	for _, address := range []string{"0.0.0.0:7001", "[::]:7001", ":7001", "orders.example:7001"} {
		_, _, err := link.ServerOptions(address)
		assert.ErrorContains(t, err, "needs TLS and a check on callers")
	}
}
