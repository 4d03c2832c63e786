package messaging_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

func TestAChannelHasAPrivateCAAndAClientCertificate(t *testing.T) {
	t.Parallel()
	files := testbed.NewCertificate(t)
	pair, err := tls.LoadX509KeyPair(files.Cert, files.Key)
	require.NoError(t, err)
	clients := x509.NewCertPool()
	clients.AddCert(pair.Leaf)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"number": "N-1"}`)
	}))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: clients}
	server.StartTLS()
	t.Cleanup(server.Close)
	with := func(keys string) *bench {
		return &bench{t: t, Service: listening(t, edited(t, "url: http://shop.example", keys+"url: "+server.URL))}
	}

	s := with(fmt.Sprintf("ca: %s\n    certificate: %[1]s\n    key: %s\n    ", files.Cert, files.Key)).scenario("rest")
	s.Step(sendsOrder)
	s.Step(receivesReceipt)
	assert.Contains(t, with("").scenario("rest").Try(sendsOrder).Message, "unknown authority")
}
