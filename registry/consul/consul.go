// Package consul publishes teams in Consul and finds them there.
//
// A team is the service stepmesh-<env>--<team>. Its manifests are kept under
// stepmesh/<env>/teams/<team>/, where they outlive its instances: manifests/<hash>
// holds one, gzipped, and last names the one that was last seen alive.
// The coordinators keep the environment's locks in stepmesh/<env>/locks.
package consul

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/hashicorp/consul/api"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/registry"
)

const (
	metaManifest = "stepmesh-manifest"
	metaTLS      = "stepmesh-tls"
	// maxValue is Consul's limit on a value in its key-value store.
	maxValue = 512 << 10
)

func serviceName(environment, team string) string { return "stepmesh-" + environment + "--" + team }
func teamsPrefix(environment string) string       { return "stepmesh/" + environment + "/teams/" }
func teamPrefix(environment, team string) string  { return teamsPrefix(environment) + team + "/" }

const (
	lastKey      = "last"
	manifestsKey = "manifests/"
)

// newClient reads Consul's own variables, such as CONSUL_HTTP_TOKEN. An empty
// address stands for CONSUL_HTTP_ADDR.
func newClient(address string) (*api.Client, *http.Transport, error) {
	config := api.DefaultConfig()
	if address != "" {
		config.Address = address
	}
	client, err := api.NewClient(config)
	return client, config.Transport, err
}

func forbidden(err error) bool {
	var status api.StatusError
	return errors.As(err, &status) && status.Code == http.StatusForbidden
}

func pack(m *registry.Manifest) ([]byte, error) {
	encoded, err := proto.Marshal(m.Manifest)
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err = w.Write(encoded)
	if err := errors.Join(err, w.Close()); err != nil {
		return nil, err
	}
	if packed.Len() > maxValue {
		return nil, fmt.Errorf("the manifest takes %d bytes when packed, and Consul holds %d; split the team in two", packed.Len(), maxValue)
	}
	return packed.Bytes(), nil
}

func unpack(packed []byte) (*registry.Manifest, error) {
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	encoded, err := io.ReadAll(io.LimitReader(r, registry.MaxManifestBytes+1))
	if err != nil {
		return nil, err
	}
	return registry.ParseManifest(encoded)
}
