// Package access reads the keys that connections to databases and brokers share: the address, credentials and TLS.
// It reads the environment and the files of certificates, and reaches no server.
package access

import (
	"crypto/tls"
	"errors"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/sender"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

var commonKeys = []string{"user", "password", "tls", "ca", "certificate", "key"}

// Keys is a connection as it is written.
type Keys struct {
	spec    action.ConnectionSpec
	address string
	texts   map[string]*template.Template
	tls     bool
}

// Compile checks a connection that has its address under one key, and may have more keys of its own.
func Compile(spec action.ConnectionSpec, address string, more ...string) (*Keys, error) {
	known := slices.Concat([]string{address}, commonKeys, more)
	errs := []error{spec.Node.CheckKeys(known...)}
	k := &Keys{spec: spec, address: address, texts: map[string]*template.Template{}}
	for _, key := range known {
		text, err := spec.Compiler.CompileText(spec.Node.Get(key))
		k.texts[key] = text
		errs = append(errs, err)
	}
	hasFiles := k.texts["ca"] != nil || k.texts["certificate"] != nil || k.texts["key"] != nil
	var err error
	k.tls, err = spec.Node.Get("tls").Bool(hasFiles)
	if err == nil && hasFiles && !k.tls {
		err = spec.Node.Get("tls").Errorf("ca, certificate and key are for TLS, so tls cannot be false")
	}
	return k, errors.Join(append(errs, err)...)
}

// Settings is a connection with its variables filled in.
type Settings struct {
	Address, User, Password string
	// TLS is nil unless the connection's keys demand it.
	TLS *tls.Config

	folder string
	values map[string]string
}

// Read fills in the variables, and loads the certificates.
func (k *Keys) Read() (Settings, error) {
	values := map[string]string{}
	for key, text := range k.texts {
		value, err := text.Text(nil)
		if err != nil {
			return Settings{}, text.Node.Errorf("%w", err)
		}
		values[key] = value
	}
	s := Settings{Address: strings.TrimSpace(values[k.address]), User: values["user"], Password: values["password"], folder: k.spec.Folder, values: values}
	if s.Address == "" {
		return s, k.spec.Node.Errorf("%s is empty", k.address)
	}
	if !k.tls {
		return s, nil
	}
	var err error
	s.TLS, err = sender.TLS{Folder: s.folder, CA: values["ca"], Certificate: values["certificate"], Key: values["key"]}.Load()
	if err != nil {
		return s, k.spec.Node.Errorf("%w", err)
	}
	return s, nil
}

// Get returns the value of one of the connection's own keys.
func (s Settings) Get(key string) string { return s.values[key] }

// Path returns the file that a key names, if any.
func (s Settings) Path(key string) string {
	name := s.values[key]
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.folder, name)
}

// Mask hides the connection's credentials in all that a step records.
func (s Settings) Mask(t *stepsdk.T) {
	secrets := []string{s.Password, s.values["token"]}
	for address := range strings.SplitSeq(s.Address, ",") {
		parsed, err := url.Parse(strings.TrimSpace(address))
		if err == nil {
			password, _ := parsed.User.Password()
			secrets = append(secrets, password, parsed.Query().Get("password"))
		}
	}
	for _, secret := range secrets {
		if secret != "" {
			t.Mask(secret)
		}
	}
}
