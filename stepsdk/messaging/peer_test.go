package messaging_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
	"github.com/stepmesh/stepmesh/stepsdk"
)

// peer starts testdata/peer.js, and returns its address.
func peer(t *testing.T, version string) string {
	wsdl, err := filepath.Abs("testdata/wsdl/shop.wsdl")
	require.NoError(t, err)
	node := exec.CommandContext(t.Context(), testbed.Program(t, "node"), "testdata/peer.js", testbed.NodePackage(t, "soap"), wsdl, version)
	node.Stderr = os.Stderr
	out, err := node.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, node.Start())
	t.Cleanup(func() { _ = node.Wait() })
	address, err := bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err)
	return strings.TrimSpace(address)
}

// Each message crosses the other implementation: its server reads what the buyer sends, and its client writes that again for the supplier.
func TestAnotherSOAPImplementationAgreesWithUs(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"11", "12"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			b := &bench{t: t, Service: listening(t, edited(t, "url: http://shop.example", "headers: {Reply-To: \"{inbox}\"}\n    url: "+peer(t, version)))}
			lines := stepsdk.Table{{"item", "count", "colour"}, {"nuts & <bolts>", "2", `"red"`}, {"crème", "30", ""}}
			for _, answer := range []struct{ message, data, check string }{
				{"Receipt", `the number is "N-7"`, `it has the number "N-7, passed on"`},
				{"Refusal", `the reason is "sold <out>"`, `it gives the reason "sold <out>, passed on"`},
			} {
				s := b.scenario("soap" + version)
				s.Step(`the note is "a ]]> b &amp; c"`)
				s.Step("the lines are:", lines)
				s.Step(sendsOrder)
				s.Step(supplierOrder)
				s.Step(`it has the note "a ]]> b &amp; c"`)
				s.Step("it has the lines:", lines)
				s.Step(answer.data)
				s.Step(`Supplier sends "` + answer.message + `" to Shop`)
				s.Step(`Buyer receives "` + answer.message + `" from Shop`)
				s.Step(answer.check)
			}
		})
	}
}
