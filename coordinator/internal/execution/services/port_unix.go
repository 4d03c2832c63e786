//go:build unix

package services

import (
	"net/netip"
	"syscall"
)

// reservePort keeps the system from giving a port to somebody else while its service is down.
// It binds and does not listen, so a connection is still refused. A failure to bind is ignored.
func reservePort(hostPort string) (release func()) {
	at, err := netip.ParseAddrPort(hostPort)
	if err != nil {
		return func() {}
	}
	family := syscall.AF_INET6
	var address syscall.Sockaddr = &syscall.SockaddrInet6{Port: int(at.Port()), Addr: at.Addr().As16()}
	if at.Addr().Is4() {
		family = syscall.AF_INET
		address = &syscall.SockaddrInet4{Port: int(at.Port()), Addr: at.Addr().As4()}
	}
	socket, err := syscall.Socket(family, syscall.SOCK_STREAM, 0)
	if err != nil {
		return func() {}
	}
	syscall.CloseOnExec(socket)
	// The service's last connections may still have the port, for a minute.
	_ = syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1)
	_ = syscall.Bind(socket, address)
	return func() { _ = syscall.Close(socket) }
}
