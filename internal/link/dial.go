package link

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"syscall"

	"google.golang.org/grpc"
)

// Dial returns a bare connection to a team's address, with a coordinator's settings and certificate.
func Dial(address string, more ...grpc.DialOption) (*grpc.ClientConn, error) {
	hostPort := strings.TrimPrefix(address, TLSPrefix)
	if _, _, err := net.SplitHostPort(hostPort); err != nil || strings.Contains(hostPort, "/") {
		return nil, fmt.Errorf("%q is not a team's address: write HOST:PORT", address)
	}
	options, err := dialOptions(address)
	if err != nil {
		return nil, err
	}
	return grpc.NewClient("passthrough:///"+hostPort, append(options, more...)...)
}

// windowsRefused is WSAECONNREFUSED, which package syscall does not take for ECONNREFUSED.
const windowsRefused = syscall.Errno(10061)

// NobodyListens says that the machine at an address refuses a connection now. Silence, or a missing route, proves nothing.
func NobodyListens(ctx context.Context, address string) bool {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", strings.TrimPrefix(address, TLSPrefix))
	if err == nil {
		_ = conn.Close()
	}
	return errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, windowsRefused)
}
