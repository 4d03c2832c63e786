//go:build unix

package acceptance

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

// holdsSpans is a component that holds its spans: until it exits, or as OTEL_BSP_SCHEDULE_DELAY says and with no flush at its exit.
// A request for /producer gets a producer's span. One for /orphan gets a span whose parent is lost.
const holdsSpans = `
import http.server, json, os, signal, sys, threading, time, urllib.request

name, port, when = sys.argv[1:]
held = []

def flush():
    resource = {"attributes": [{"key": "service.name", "value": {"stringValue": name}}]}
    body = json.dumps({"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": held}]}]}).encode()
    request = urllib.request.Request(os.environ["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"], body, {"Content-Type": "application/json"})
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)

def leave(*_):
    time.sleep(0.2)
    flush()
    os._exit(0)

class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        _, trace, parent, _ = self.headers["traceparent"].split("-")
        path = self.path.split("?")[0]
        if path == "/orphan":
            parent = os.urandom(8).hex()
        held.append({"traceId": trace, "spanId": os.urandom(8).hex(), "parentSpanId": parent, "name": path, "kind": 4 if path == "/producer" else 2})
        self.send_response(200)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"{}")
        if when == "soon":
            threading.Timer(int(os.environ["OTEL_BSP_SCHEDULE_DELAY"]) / 1000, flush).start()

    def do_GET(self):
        self.send_response(200)
        self.end_headers()

if when == "exit":
    signal.signal(signal.SIGTERM, leave)
http.server.HTTPServer(("127.0.0.1", int(port)), Handler).serve_forever()
`

// holdingServices has a run start the team alpha, and the components front and back. It returns their URLs.
func (w *world) holdingServices() (front, back string) {
	testbed.Program(w.t, "python3")
	port := testbed.FixedPorts(w.t, 2)
	w.write("component.py", holdsSpans)
	w.write("stepmesh.yaml", fmt.Sprintf(`services:
  alpha: {command: probe, env: {PROBE_TEAM: alpha}, needs: [front, back]}
  front: {steps: false, command: "python3 component.py front %d exit >front.log 2>&1 & wait", ready: "http://127.0.0.1:%[1]d"}
  back: {steps: false, command: "python3 component.py back %d soon", ready: "http://127.0.0.1:%[2]d"}
`, port, port+1))
	return fmt.Sprint("http://127.0.0.1:", port), fmt.Sprint("http://127.0.0.1:", port+1)
}

func TestARunHasTheLastSpansOfItsServicesAndSeesTheirHoles(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	front, back := w.holdingServices()
	const post = `alpha posts "shoes" to `
	w.write("features/a.feature", journeys(post+front+"/server", post+back+"/orphan", post+back+"/producer", post+back+"/server")+
		"    And "+post+back+"/producer?audit\n    And Stepmesh expects no traced consumer of \"/producer\"\n")
	w.mustRun(0, "stepmesh run")
	dry := w.mustRun(0, "stepmesh run --dry-run --touching front")
	assert.Contains(t, dry.stderr.String(), "Touching front: 3 of 4, with 2 that no trace rules out.")
	for _, reason := range []string{"passed through front.", `lacks the parent of the span "/orphan" of back.`, `has no consumer for the message "/producer" of back.`} {
		assert.Contains(t, dry.stdout.String(), "Chosen because its trace in run 1 "+reason)
	}
	assert.Contains(t, w.mustRun(1, "stepmesh gate --tested front=2.0").stdout.String(), "0 of 3 scenarios passed")
}

func TestSpansThatComeAfterTheirScenarioWasPublishedArePublishedToo(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.shared("")
	front, _ := w.holdingServices()
	w.write("features/a.feature", journeys(`alpha posts "shoes" to `+front, "alpha holds until published"))
	w.background = w.start("stepmesh run --publish <server>")
	w.await("the first scenario is published", func() bool {
		runs := w.must("ada", "RunService/ListRuns", object{"project": "shop"}).list("runs")
		return len(runs) > 0 && len(runs[0].list("progress.statuses")) > 0
	})
	w.write("published", "")
	assert.Zero(t, w.finish(w.background).status(), w.background)
	dry := w.mustRun(0, "stepmesh run --dry-run --touching front --publish <server>")
	assert.Contains(t, dry.stdout.String(), "Chosen because its trace in run 1 passed through front.")
}
