//go:build unix

package acceptance

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

// pipeline starts front, which takes requests at <front>, and behind one queue each the consumers middle and back.
// Each has a language, and the URL that it sends its spans to.
func (w *world) pipeline(languages, endpoints [3]string) {
	sdks := os.Getenv("STEPMESH_OPENTELEMETRY")
	require.NotEmpty(w.t, sdks, "source .ci/opentelemetry")
	sources := filepath.Join(testbed.Root(), "coordinator", "acceptance", "testdata", "opentelemetry")
	commands := map[string]string{"python": sdks + "/python/bin/python " + sources + "/component.py", "node": "node " + sources + "/component.js"}
	port := testbed.FixedPorts(w.t, 1)
	w.vars["front"] = fmt.Sprint("http://127.0.0.1:", port, "/")
	first := w.t.TempDir()
	second := w.t.TempDir()
	roles := [][]string{{fmt.Sprint("PORT=", port), "TO=" + first}, {"FROM=" + first, "TO=" + second}, {"FROM=" + second}}
	for i, name := range []string{"front", "middle", "back"} {
		p := w.start(commands[languages[i]], append(roles[i], "NODE_PATH="+sdks+"/node_modules", "OTEL_SERVICE_NAME="+name,
			"OTEL_RESOURCE_ATTRIBUTES=service.version=3.1.0", "OTEL_BSP_SCHEDULE_DELAY=100", "OTEL_EXPORTER_OTLP_ENDPOINT="+endpoints[i])...)
		w.await(name+" is ready", func() bool {
			require.True(w.t, p.running(), p)
			return strings.Contains(p.stdout.String(), "ready")
		})
	}
}

const behindQueues = `Feature: Queues
Scenario: Bad
  Given alpha posts "bad" to <front>
  Then within 30 seconds Stepmesh sees middle call back
  And Stepmesh sees no failed span
Scenario: Good
  Given alpha posts "good" to <front>
  Then within 30 seconds Stepmesh sees middle call back
  And Stepmesh sees front call middle
  And Stepmesh sees 2 spans of back
  And Stepmesh sees no failed span
`

// componentSpans lists those of a scenario of run 1, depth first.
func (w *world) componentSpans(ordinal int) (lines []string) {
	shown := w.mustRun(0, fmt.Sprintf("stepmesh trace 1 --scenario %d", ordinal)).stdout.String()
	_, shown, _ = strings.Cut(shown, "  Trace ")
	for _, found := range regexp.MustCompile(`(?m)((?:↪ )?(?:POST|publish|consume|handle)) +(front|middle|back) `).FindAllStringSubmatch(shown, -1) {
		lines = append(lines, found[2]+" "+found[1])
	}
	return lines
}

func (w *world) requireLinksFollowed() {
	want := []string{"front POST", "front publish", "middle ↪ consume", "middle handle", "middle publish", "back ↪ consume", "back handle"}
	for ordinal := range 2 {
		w.await("the linked spans are stored", func() bool { return len(w.componentSpans(ordinal)) >= len(want) })
		assert.Equal(w.t, want, w.componentSpans(ordinal))
	}
	assert.Regexp(w.t, `Deepest failing span\s+back: handle\s+no such shelf`, w.mustRun(0, "stepmesh trace 1 --scenario 0").stdout.String())
	assert.NotContains(w.t, w.mustRun(0, "stepmesh trace 1 --scenario 1").stdout.String(), "✗")
}

func TestFullLinksOfTheRealSDKsAreFollowed(t *testing.T) {
	if os.Getenv("STEPMESH_FULL") != "1" {
		t.Skip("only with STEPMESH_FULL=1")
	}
	t.Run("by a command", func(t *testing.T) {
		w := newWorld(t)
		w.probe("alpha")
		address := fmt.Sprint("127.0.0.1:", testbed.FixedPorts(t, 1))
		w.pipeline([3]string{"python", "node", "python"}, [3]string{"http://" + address, "http://" + address, "http://" + address})
		w.write("features/a.feature", w.expand(behindQueues))
		assert.Contains(t, w.mustRun(1, "stepmesh run --parallel 2 --team <alpha> --otlp-listen "+address).String(), "(1 passed, 1 failed)")
		w.requireLinksFollowed()
	})
	t.Run("across coordinators", func(t *testing.T) {
		c := newCluster(t, "")
		c.probe("alpha", "STEPMESH_REGISTER=default")
		c.awaitTeams(1)
		var coordinators [3]string
		for i := range coordinators {
			coordinators[i] = fmt.Sprint("http://127.0.0.1:", c.port+i)
		}
		c.pipeline([3]string{"node", "python", "node"}, coordinators)
		c.env = append(c.env, "STEPMESH_SERVER="+c.vars["server"])
		c.write("features/a.feature", c.expand(behindQueues))
		assert.Contains(t, c.mustRun(1, "stepmesh run --parallel 2").String(), "(1 passed, 1 failed)")
		c.requireLinksFollowed()
	})
}

func TestARunInAKeptCopyGetsItsComponentsSpans(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.copyShop()
	const faulty = " --tags @faulty"
	kept := w.mustRun(1, "stepmesh run --keep 1h"+faulty)
	t.Cleanup(func() { w.run("stepmesh env remove --all") })
	_, rest, found := strings.Cut(kept.stderr.String(), "To use it: ")
	require.True(t, found, kept)
	command, _, _ := strings.Cut(rest, "\n")
	assert.Contains(t, w.mustRun(0, "stepmesh env").stdout.String(), command)

	w.mustRun(1, command+faulty)
	cause := func(run string) string {
		var failures object
		require.NoError(t, json.Unmarshal([]byte(w.mustRun(0, "stepmesh trace --scenario 0 --format json "+run).stdout.String()), &failures))
		return failures.text("failure.service")
	}
	require.NotEmpty(t, cause("1"), w.last)
	assert.Equal(t, cause("1"), cause("2"))
}
