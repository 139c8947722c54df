package peer

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"slices"
)

// secureDial runs the client's side of TLS, if that is in use.
func (m *Mesh) secureDial(ctx context.Context, l *Link, host string) error {
	if m.config.TLS == nil {
		return nil
	}
	config := m.config.TLS.Clone()
	config.ServerName = host
	if m.config.SkipHostCheck {
		config.InsecureSkipVerify = true // the chain is verified just below
		next := config.VerifyConnection
		config.VerifyConnection = func(state tls.ConnectionState) error {
			if err := verifyChain(state.PeerCertificates, config.RootCAs); err != nil || next == nil {
				return err
			}
			return next(state)
		}
	}
	return l.handshake(ctx, tls.Client(l.raw, config))
}

// secureAccept runs the server's side. The host is checked after the hello,
// which says whose certificate it should be.
func (m *Mesh) secureAccept(ctx context.Context, l *Link) error {
	if m.config.TLS == nil {
		return nil
	}
	config := m.config.TLS.Clone()
	config.ClientAuth = tls.RequireAndVerifyClientCert
	config.GetConfigForClient = nil // it could hand back a config that verifies nothing
	config.SessionTicketsDisabled = true
	config.ClientCAs = cmp.Or(config.ClientCAs, config.RootCAs)
	return l.handshake(ctx, tls.Server(l.raw, config))
}

func (l *Link) handshake(ctx context.Context, conn *tls.Conn) error {
	if err := conn.HandshakeContext(ctx); err != nil {
		return err
	}
	l.conn, l.cert = conn, conn.ConnectionState().PeerCertificates[0]
	return nil
}

func verifyChain(chain []*x509.Certificate, roots *x509.CertPool) error {
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
	for _, cert := range chain[1:] {
		options.Intermediates.AddCert(cert)
	}
	_, err := chain[0].Verify(options)
	return err
}

func (m *Mesh) checksHosts() bool { return m.config.TLS != nil && !m.config.SkipHostCheck }

// certifies reports whether l's certificate will do for a member at host.
func (m *Mesh) certifies(l *Link, host string) bool {
	return !m.checksHosts() || l.cert.VerifyHostname(host) == nil
}

// certifiesOrigin is for a stranger, which has no host on record: its
// certificate must name the address it came from, or a name for that address.
func (m *Mesh) certifiesOrigin(ctx context.Context, l *Link) bool {
	origin, _, _ := net.SplitHostPort(l.raw.RemoteAddr().String())
	return m.certifies(l, origin) || slices.ContainsFunc(l.cert.DNSNames, func(name string) bool {
		addrs, _ := net.DefaultResolver.LookupHost(ctx, name)
		return slices.Contains(addrs, origin)
	})
}
