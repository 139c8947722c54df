// Package remote reaches a running server, Apache's or zkd's.
package remote

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/zkd/zkd/client"
)

// AuthVariable names the environment's credential.
const AuthVariable = "ZKD_AUTH"

// Options say how to reach a server. Naming any file turns TLS on.
type Options struct {
	Timeout                   time.Duration
	TLS                       bool
	CAFile, CertFile, KeyFile string
}

// Connect opens a session. The environment stands in for servers or auth, if they are empty.
func (o *Options) Connect(ctx context.Context, servers string, auth []string) (_ *client.Client, err error) {
	config := client.Config{Servers: cmp.Or(servers, DefaultServers()), AllowReadOnly: true}
	if config.TLS, err = o.tlsConfig(); err != nil {
		return nil, err
	}
	if fromEnv := os.Getenv(AuthVariable); len(auth) == 0 && fromEnv != "" {
		auth = []string{fromEnv}
	}
	for _, text := range auth {
		scheme, secret, ok := strings.Cut(text, ":")
		if !ok {
			return nil, errors.New("a credential needs its scheme, as in digest:USER:PASSWORD")
		}
		config.Credentials = append(config.Credentials, client.Credential{Scheme: scheme, Secret: secret})
	}
	ctx, cancel := o.Patient(ctx)
	defer cancel()
	return client.Connect(ctx, config)
}

// Dialer returns a way to open bare connections, for four-letter words.
func (o *Options) Dialer() (func(ctx context.Context, network, addr string) (net.Conn, error), error) {
	config, err := o.tlsConfig()
	if config == nil {
		return new(net.Dialer).DialContext, err
	}
	return (&tls.Dialer{Config: config}).DialContext, nil
}

// Patient returns a context that ends after the timeout.
func (o *Options) Patient(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, o.Timeout, fmt.Errorf("no answer in %v", o.Timeout))
}

// tlsConfig returns nil if TLS is not asked for.
func (o *Options) tlsConfig() (*tls.Config, error) {
	if !o.TLS && o.CAFile+o.CertFile+o.KeyFile == "" {
		return nil, nil
	}
	config := &tls.Config{}
	if o.CAFile != "" {
		pem, err := os.ReadFile(o.CAFile)
		if err != nil {
			return nil, fmt.Errorf("--tls-ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--tls-ca: %s holds no PEM certificate", o.CAFile)
		}
	}
	if o.CertFile == "" {
		if o.KeyFile != "" {
			return nil, errors.New("--tls-key needs --tls-cert")
		}
		return config, nil
	}
	certificate, err := tls.LoadX509KeyPair(o.CertFile, cmp.Or(o.KeyFile, o.CertFile))
	if err != nil {
		return nil, fmt.Errorf("--tls-cert: %w", err)
	}
	config.Certificates = []tls.Certificate{certificate}
	return config, nil
}
