package services

import (
	"net"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAReservedPortIsGivenToNobodyAndRefusesConnections(t *testing.T) {
	port := freePort()
	at, err := net.ResolveTCPAddr("tcp", "127.0.0.1:"+port)
	require.NoError(t, err)
	bind := func() error {
		socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
		require.NoError(t, err)
		defer syscall.Close(socket)
		return syscall.Bind(socket, &syscall.SockaddrInet4{Port: at.Port, Addr: [4]byte{127, 0, 0, 1}})
	}
	release := reservePort(at.String())
	require.ErrorIs(t, bind(), syscall.EADDRINUSE)
	_, err = net.Dial("tcp", at.String())
	require.ErrorIs(t, err, syscall.ECONNREFUSED)
	release()
	require.NoError(t, bind())
}
