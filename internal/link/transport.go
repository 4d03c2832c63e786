// Package link is the gRPC connection between a coordinator and an instance: the
// settings that both ends must agree on, their TLS, and the coordinator's pool.
package link

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
)

const (
	// MaxMessage is well above the sum of the limits on what a message holds.
	MaxMessage = 64 << 20
	// TLSPrefix in front of a loopback address asks for TLS, which every other address gets anyway.
	TLSPrefix = "tls://"

	pingEvery = 10 * time.Second
	// A fixed window turns off gRPC's bandwidth probing, which costs a ping for each call.
	window = 4 << 20
	// keptWorkers goroutines keep their grown stacks from call to call. Further calls get new ones.
	keptWorkers = 32
)

// Loopback says whether a HOST:PORT address stays on this machine.
func Loopback(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}

// ServerOptions returns the options of a step service that listens on address, and
// whether they include TLS. Off loopback they always do, and callers must show a
// certificate.
func ServerOptions(address string) (options []grpc.ServerOption, secure bool, err error) {
	options = []grpc.ServerOption{
		grpc.MaxRecvMsgSize(MaxMessage), grpc.NumStreamWorkers(keptWorkers),
		grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: pingEvery / 2, PermitWithoutStream: true}),
	}
	cert := os.Getenv("STEPMESH_TLS_CERT")
	key := os.Getenv("STEPMESH_TLS_KEY")
	callers := os.Getenv("STEPMESH_TLS_CLIENT_CA")
	if cert+key+callers == "" && Loopback(address) {
		return options, false, nil
	}
	if cert == "" || key == "" || callers == "" {
		return nil, false, fmt.Errorf("serving steps on %s needs TLS and a check on callers: "+
			"set STEPMESH_TLS_CERT, STEPMESH_TLS_KEY and STEPMESH_TLS_CLIENT_CA", address)
	}
	// Reading the files at each handshake picks up renewed certificates.
	load := func(*tls.ClientHelloInfo) (*tls.Config, error) {
		pair, pairErr := tls.LoadX509KeyPair(cert, key)
		pool, poolErr := readPool(callers)
		return &tls.Config{
			Certificates: []tls.Certificate{pair}, ClientCAs: pool,
			ClientAuth: tls.RequireAndVerifyClientCert, MinVersion: tls.VersionTLS13,
		}, errors.Join(pairErr, poolErr)
	}
	if _, err := load(nil); err != nil {
		return nil, false, fmt.Errorf("reading the STEPMESH_TLS_ files: %w", err)
	}
	return append(options, grpc.Creds(credentials.NewTLS(&tls.Config{GetConfigForClient: load}))), true, nil
}

func dialOptions(address string) ([]grpc.DialOption, error) {
	creds, err := clientCredentials(address)
	return []grpc.DialOption{
		grpc.WithTransportCredentials(creds),
		// Only the coordinator may decide to ask again.
		grpc.WithDisableRetry(), grpc.WithDisableServiceConfig(),
		grpc.WithStaticStreamWindowSize(window), grpc.WithStaticConnWindowSize(window),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(MaxMessage)),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingEvery, Timeout: pingEvery}),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: time.Second},
			MinConnectTimeout: 5 * time.Second,
		}),
	}, err
}

func clientCredentials(address string) (credentials.TransportCredentials, error) {
	if !strings.HasPrefix(address, TLSPrefix) && Loopback(address) {
		return insecure.NewCredentials(), nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS13, GetClientCertificate: clientCertificate}
	var err error
	if file := os.Getenv("STEPMESH_TLS_CA"); file != "" {
		config.RootCAs, err = readPool(file)
	}
	return credentials.NewTLS(config), err
}

func clientCertificate(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
	pair, err := tls.LoadX509KeyPair(os.Getenv("STEPMESH_CLIENT_CERT"), os.Getenv("STEPMESH_CLIENT_KEY"))
	if err != nil {
		return nil, fmt.Errorf("the team asks for a certificate: set STEPMESH_CLIENT_CERT and STEPMESH_CLIENT_KEY: %w", err)
	}
	return &pair, nil
}

func readPool(file string) (*x509.CertPool, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("%s holds no PEM certificate", file)
	}
	return pool, nil
}
