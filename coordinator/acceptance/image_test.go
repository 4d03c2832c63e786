//go:build linux

package acceptance

import (
	"crypto/x509"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

// buildImage builds the Dockerfile, and makes the container "test" of it. It returns the container's root.
// Nothing is pulled: the script that the first stage runs is run here, and its output stands for that stage.
func (w *world) buildImage() string {
	testbed.Program(w.t, "buildah")
	w.vars["deploy"] = filepath.Join(testbed.Root(), "deploy")
	w.vars["buildah"] = "buildah --storage-driver vfs --root " + w.path("images") + " --runroot " + w.path("containers")
	w.write("policy.json", `{"default": [{"type": "reject"}], "transports": {"containers-storage": {"": [{"type": "insecureAcceptAnything"}]}}}`)

	dockerfile, err := os.ReadFile(w.expand("<deploy>/Dockerfile"))
	require.NoError(w.t, err)
	require.Contains(w.t, string(dockerfile), "RUN deploy/rootfs /out\n\nFROM scratch")
	// A first build may outlast a test's patience.
	stage := w.start("<deploy>/rootfs stage/out")
	<-stage.ended
	require.Zero(w.t, stage.status(), stage)

	w.mustRun(0, "<buildah> build --signature-policy policy.json --pull=never --isolation chroot --build-context build=stage --tag localhost/stepmesh <deploy>")
	// By default buildah asks for higher limits than a test's own may be.
	w.mustRun(0, "<buildah> from --signature-policy policy.json --pull=never --ulimit nofile=1024:1024 --ulimit nproc=1024:1024 --name test localhost/stepmesh")
	return strings.TrimSpace(w.mustRun(0, "<buildah> mount test").stdout.String())
}

func TestFullImageRunsTheShop(t *testing.T) {
	skipUnlessFull(t)
	w := newWorld(t)
	root := w.buildImage()

	for _, team := range []string{"orders", "returns", "inventory", "finance"} {
		w.serve(team, team)
	}
	require.NoError(t, os.CopyFS(filepath.Join(root, "data", "features"), os.DirFS(filepath.Join(testbed.Root(), "features"))))
	config := w.expand(`{teams: ["<orders>", "<returns>", "<inventory>", "<finance>"], tags: not @overnight and not @faulty and not @traced,
  time-zone: Asia/Tokyo, params: {pin: {env: PIN}}, test-data: {accounts: {file: accounts.csv, secret: [pin]}}}`)
	require.NoError(t, os.WriteFile(filepath.Join(root, "data", "accounts.csv"), []byte(fromCheckout(t, "teams/finance/accounts.csv")), 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(root, "data", "stepmesh.yaml"), []byte(config), 0o644))

	shown := w.mustRun(0, "<buildah> run --isolation chroot --env PIN=open-sesame test -- stepmesh run").stdout.String()
	summary := `[1-9]\d* scenarios \(\d+ passed\)`
	require.Regexp(t, summary, shown)
	t.Log(shown[max(0, len(shown)-200):])

	for _, made := range []string{"data/.stepmesh/stepmesh.db", "home/nonroot/.config/stepmesh/key"} {
		info, err := os.Stat(filepath.Join(root, made))
		require.NoError(t, err)
		assert.EqualValues(t, 65532, info.Sys().(*syscall.Stat_t).Uid, made)
	}
	tmp, err := os.Stat(filepath.Join(root, "tmp"))
	require.NoError(t, err)
	assert.Equal(t, fs.ModeDir|fs.ModeSticky|0o777, tmp.Mode())
	authorities, err := os.ReadFile(filepath.Join(root, "etc", "ssl", "certs", "ca-certificates.crt"))
	require.NoError(t, err)
	assert.True(t, x509.NewCertPool().AppendCertsFromPEM(authorities))
}
