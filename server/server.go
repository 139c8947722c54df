// Package server runs a ZooKeeper server inside a Go program: standalone, or as
// one member of an ensemble.
//
//	s, err := server.Start(server.Config{DataDir: dir, ClientAddr: "127.0.0.1:2181"})
//	if err != nil {
//		return err
//	}
//	defer s.Close()
//	if err := s.WaitServing(ctx); err != nil {
//		return err
//	}
//
// Servers share nothing, so a process may run many. For tests, package zktest
// starts whole ensembles and injects faults.
package server

import (
	"context"
	"net"

	"github.com/zkd/zkd/server/internal/member"
	"github.com/zkd/zkd/server/internal/node"
)

// ErrClosed is returned by [Server.WaitServing] once the server is closed.
var ErrClosed = member.ErrStopped

// Server is a running server. Its methods are safe for concurrent use.
type Server struct {
	id   int64
	node *node.Node
}

// Start recovers the server's data, opens its ports and returns. Clients are
// served once a quorum has formed: see [Server.WaitServing].
func Start(c Config) (*Server, error) {
	plan, err := node.Config[Member](c).Plan()
	if err != nil {
		return nil, err
	}
	n, err := plan.Start()
	if err != nil {
		return nil, err
	}
	return &Server{id: c.ID, node: n}, nil
}

// WaitServing returns once the server serves reads and writes. If ctx ends
// first, the error says what the server is waiting for.
func (s *Server) WaitServing(ctx context.Context) error { return s.node.WaitServing(ctx) }

// ClientAddr returns where the server accepts clients, or nil if it accepts
// only TLS. A reconfiguration can change it.
func (s *Server) ClientAddr() net.Addr {
	addr, _, _ := s.node.Addrs()
	return addr
}

// SecureClientAddr returns where the server accepts TLS clients, or nil.
func (s *Server) SecureClientAddr() net.Addr {
	_, addr, _ := s.node.Addrs()
	return addr
}

// PeerAddr returns where the server accepts peers, or nil if it is standalone.
func (s *Server) PeerAddr() net.Addr {
	_, _, addr := s.node.Addrs()
	return addr
}

// Command returns the answer to a four-letter word such as "mntr", whether or
// not FourLetterWords allows it. It reports false if there is no such word.
func (s *Server) Command(word string) (answer string, ok bool) { return s.node.Words.Command(word) }

// Done is closed once the server has stopped: after Close, or by itself after a
// fault that it must not outlive, such as any error from its disk.
func (s *Server) Done() <-chan struct{} { return s.node.Done() }

// Err returns the fault that stopped the server, or nil.
func (s *Server) Err() error { return s.node.Err() }

// Shutdown is a planned Close. The server stops accepting clients and is no
// longer Serving. It answers every request that it has taken, and never applies
// one that it has not. A leader hands over to its best follower. If ctx ends
// first, the server is closed all the same, and the error wraps that of ctx.
// A connection that is not kept through an election meanwhile loses its replies,
// as at any other time: see [Config].ElectionGrace.
func (s *Server) Shutdown(ctx context.Context) error { return s.node.Shutdown(ctx) }

// Close stops the server and returns once its goroutines, sockets and files are
// gone. Sessions outlive it. It returns what Err does, and may be called again.
// It does not wait for a Logger that has been stuck on one line for a second.
func (s *Server) Close() error { return s.node.Close() }
