//go:build linux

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

// startKubernetes starts an API server with no nodes, and points kubectl at it.
func (w *world) startKubernetes() {
	for _, program := range []string{"etcd", "kube-apiserver", "kubectl", "openssl"} {
		testbed.Program(w.t, program)
	}
	port := testbed.FixedPorts(w.t, 3)
	w.vars["etcd"] = fmt.Sprint("http://127.0.0.1:", port)
	w.vars["peer"] = fmt.Sprint("http://127.0.0.1:", port+1)
	w.vars["port"] = fmt.Sprint(port + 2)
	w.mustRun(0, "<deploy>/certificate . server ingress 127.0.0.1")
	w.mustRun(0, "<deploy>/certificate . caller caller")
	w.write("tokens.csv", "a-test-token,ada,1,system:masters\n")
	w.write("kubeconfig", w.expand(`{apiVersion: v1, kind: Config, current-context: test,
  clusters: [{name: test, cluster: {server: "https://127.0.0.1:<port>", certificate-authority: server-ca.pem}}],
  users: [{name: ada, user: {token: a-test-token}}],
  contexts: [{name: test, context: {cluster: test, user: ada, namespace: shop}}]}`))
	w.env = append(w.env, "KUBECONFIG="+w.path("kubeconfig"), "HOME="+w.dir)

	w.start("etcd --data-dir etcd --listen-client-urls <etcd> --advertise-client-urls <etcd> --listen-peer-urls <peer>")
	w.background = w.start("kube-apiserver --etcd-servers <etcd> --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port <port>" +
		" --endpoint-reconciler-type none --service-cluster-ip-range 10.0.0.0/24 --token-auth-file tokens.csv" +
		" --tls-cert-file ingress.pem --tls-private-key-file ingress.key --service-account-issuer https://issuer.example" +
		" --service-account-key-file ingress.pem --service-account-signing-key-file ingress.key")
	w.await("the API server takes a namespace", func() bool {
		require.True(w.t, w.background.running(), w.background)
		return w.run("kubectl create namespace shop").status() == 0
	})
}

func (w *world) kubernetesObject(name string) object {
	var found object
	require.NoError(w.t, json.Unmarshal([]byte(w.mustRun(0, "kubectl get --output json "+name).stdout.String()), &found))
	return found
}

func TestFullKubernetesTakesTheFiles(t *testing.T) {
	skipUnlessFull(t)
	w := newWorld(t)
	w.vars["deploy"] = filepath.Join(testbed.Root(), "deploy")
	w.startKubernetes()
	w.mustRun(0, "kubectl label namespace shop pod-security.kubernetes.io/warn=restricted")

	instructions, err := os.ReadFile(w.expand("<deploy>/kubernetes/kustomization.yaml"))
	require.NoError(t, err)
	for _, command := range regexp.MustCompile(`kubectl create secret .*`).FindAllString(string(instructions), -1) {
		w.mustRun(0, command)
	}
	w.mustRun(0, "kubectl apply --kustomize <deploy>/kubernetes --validate=strict --warnings-as-errors")

	deployment := w.kubernetesObject("deployment/stepmesh")
	container := deployment.list("spec.template.spec.containers")[0]
	assert.True(t, strings.HasPrefix(container.text("image"), "registry.invalid/"), "the image must be one that nobody can publish")
	labels := deployment.get("spec.template.metadata.labels")
	assert.Equal(t, labels, w.kubernetesObject("service/stepmesh").get("spec.selector"))
	assert.Equal(t, labels, w.kubernetesObject("poddisruptionbudget/stepmesh").get("spec.selector.matchLabels"))

	ingress := w.kubernetesObject("ingress/stepmesh")
	assert.Contains(t, ingress.String(), `"nginx.ingress.kubernetes.io/proxy-body-size":"64m"`)

	// The API server does not look whether what an object names exists.
	w.kubernetesObject("secret/" + ingress.list("spec.tls")[0].text("secretName"))
	w.kubernetesObject("secret/" + container.list("envFrom")[0].text("secretRef.name"))
	for _, volume := range deployment.list("spec.template.spec.volumes") {
		if name := volume.text("secret.secretName"); name != "" {
			w.kubernetesObject("secret/" + name)
		}
		if name := volume.text("configMap.name"); name != "" {
			w.kubernetesObject("configmap/" + name)
		}
	}
}
