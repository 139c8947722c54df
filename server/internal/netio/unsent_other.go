//go:build !linux

package netio

import "net"

// LimitUnsent does nothing, except on Linux.
func LimitUnsent(net.Conn, int) {}
