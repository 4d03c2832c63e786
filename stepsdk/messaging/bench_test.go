package messaging_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/stepsdk/messaging"
	"github.com/stepmesh/stepmesh/stepsdk/steptest"
)

const (
	sendsOrder      = `Buyer sends "Order" to Shop`
	receivesReceipt = `Buyer receives "Receipt" from Shop`
	supplierOrder   = `Supplier receives "Order" from Shop`
	supplierNotice  = `Supplier receives "Notice" from Shop`
	supplierReceipt = `Supplier sends "Receipt" to Shop`
)

// edited copies testdata, replaces texts throughout it, and returns the mapping file's path.
func edited(t *testing.T, oldAndNew ...string) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata")))
	for i := 0; i < len(oldAndNew); i += 2 {
		found := false
		for _, name := range []string{"mapping.yaml", "wsdl/shop.wsdl", "wsdl/ports.wsdl", "wsdl/types/orders.xsd"} {
			rewrite(t, filepath.Join(dir, name), func(text string) string {
				found = found || strings.Contains(text, oldAndNew[i])
				return strings.ReplaceAll(text, oldAndNew[i], oldAndNew[i+1])
			})
		}
		require.True(t, found, "testdata has no %q", oldAndNew[i])
	}
	return filepath.Join(dir, "mapping.yaml")
}

func rewrite(t *testing.T, path string, change func(string) string) {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, []byte(change(string(text))), 0o600))
}

// bench is the service of testdata, and a shop for it to call.
type bench struct {
	*messaging.Service
	t *testing.T
	// requests holds what the shop has got.
	requests chan got
}

type got struct {
	*http.Request
	body string
}

// shop gives the status and the body of the reply to a request.
type shop func(b *bench, r got) (int, string)

func replying(status int, body string) shop {
	return func(*bench, got) (int, string) { return status, body }
}

var accepting = replying(http.StatusOK, `{"number": "N-1"}`)

func newBench(t *testing.T, system shop, oldAndNew ...string) *bench {
	t.Helper()
	b := &bench{t: t, requests: make(chan got, 100)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		b.requests <- got{r, string(body)}
		status, reply := system(b, got{r, string(body)})
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, reply)
	}))
	t.Cleanup(server.Close)
	b.Service = listening(t, edited(t, append(oldAndNew, "url: http://shop.example", "url: "+server.URL)...))
	return b
}

func listening(t *testing.T, path string) *messaging.Service {
	t.Helper()
	service, err := messaging.Load(path)
	require.NoError(t, err)
	inbox, err := service.Listen(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { _ = inbox.Close() })
	return service
}

func (b *bench) scenario(mapping string) *steptest.Scenario {
	return steptest.New(b.t, b.Team, steptest.Tags("@mapping:"+mapping))
}

// ending starts a scenario, and returns a function that ends it and says what its hooks reported.
func (b *bench) ending(mapping string) (*steptest.Scenario, func() string) {
	w := &watched{TB: b.t}
	return steptest.New(w, b.Team, steptest.Tags("@mapping:"+mapping)), func() string {
		w.cleanUp()
		return w.reported
	}
}

type watched struct {
	testing.TB
	cleanUp  func()
	reported string
}

func (w *watched) Cleanup(f func())                  { w.cleanUp = f }
func (w *watched) Errorf(format string, args ...any) { w.reported += fmt.Sprintf(format, args...) }

// call makes a call as the shop, and returns the status and the body of the answer as one text.
func (b *bench) call(path, body string, mediaType ...string) string {
	response, err := http.Post(b.Inbox()+path, strings.Join(mediaType, ""), strings.NewReader(body))
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return strings.TrimSpace(fmt.Sprint(response.StatusCode, " ", string(answer)))
}

func (b *bench) callLater(path, body string, mediaType ...string) <-chan string {
	answer := make(chan string, 1)
	go func() { answer <- b.call(path, body, mediaType...) }()
	return answer
}

func fails(t *testing.T, r steptest.Result, parts ...string) {
	t.Helper()
	assert.Equal(t, steptest.Failed, r.Status, r)
	for _, part := range parts {
		assert.Contains(t, r.Message, part)
	}
}

func envelope(content string) string {
	return `<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/" xmlns:o="urn:shop:orders" xmlns:c="urn:shop:common"><e:Body>` + content + `</e:Body></e:Envelope>`
}

func order(content string) string {
	return envelope(`<o:Order><c:ref>R-1</c:ref>` + content + `</o:Order>`)
}

var receipt = envelope(`<o:Receipt><o:number>N-1</o:number></o:Receipt>`)
