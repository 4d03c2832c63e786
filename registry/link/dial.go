package link

import (
	"fmt"
	"net"
	"strings"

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
