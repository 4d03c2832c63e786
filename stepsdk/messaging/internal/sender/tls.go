package sender

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/document"
)

const maxPEMMiB = 4

// TLS names PEM files. Each may be left out.
type TLS struct {
	// Folder is what the others are relative to.
	Folder string
	// CA is trusted beside the machine's authorities.
	CA               string
	Certificate, Key string
}

// Load reads the files.
func (f TLS) Load() (*tls.Config, error) {
	roots, err := f.roots()
	if err != nil {
		return nil, fmt.Errorf("ca: %w", err)
	}
	certificates, err := f.certificates()
	if err != nil {
		return nil, fmt.Errorf("certificate and key: %w", err)
	}
	return &tls.Config{RootCAs: roots, Certificates: certificates}, nil
}

func (f TLS) roots() (*x509.CertPool, error) {
	if f.CA == "" {
		return nil, nil
	}
	data, err := f.read(f.CA)
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	if !roots.AppendCertsFromPEM(data) {
		return nil, fmt.Errorf("%s holds no certificate in PEM", f.CA)
	}
	return roots, nil
}

func (f TLS) certificates() ([]tls.Certificate, error) {
	if f.Certificate == "" && f.Key == "" {
		return nil, nil
	}
	if f.Certificate == "" || f.Key == "" {
		return nil, errors.New("give both; they may be the same file")
	}
	certificate, err := f.read(f.Certificate)
	if err != nil {
		return nil, err
	}
	key, err := f.read(f.Key)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(certificate, key)
	return []tls.Certificate{pair}, err
}

func (f TLS) read(name string) ([]byte, error) {
	if !filepath.IsAbs(name) {
		name = filepath.Join(f.Folder, name)
	}
	data, err := document.ReadFile(name, maxPEMMiB)
	data, _ = document.Decode(data, "")
	return data, err
}
