package zoocfg

import (
	"bytes"
	"crypto"
	"crypto/sha1"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"
)

// store is a PEM, PKCS12 or JKS file.
type store struct {
	path, password string
	data           []byte
}

// contents is what a store holds, whatever its format.
type contents struct {
	key          crypto.PrivateKey
	certificates []*x509.Certificate
}

// identity returns the store's key with its certificate chain.
func (s store) identity() (tls.Certificate, error) {
	c, err := s.open(true)
	if err != nil {
		return tls.Certificate{}, err
	}
	signer, ok := c.key.(crypto.Signer)
	if !ok {
		return tls.Certificate{}, errors.New("the store holds no private key")
	}
	leaf := slices.IndexFunc(c.certificates, func(certificate *x509.Certificate) bool {
		public, ok := certificate.PublicKey.(interface{ Equal(crypto.PublicKey) bool })
		return ok && public.Equal(signer.Public())
	})
	if leaf < 0 {
		return tls.Certificate{}, errors.New("the store holds no certificate for its private key")
	}
	// A store may hold certificates that are no part of the chain, and Java's
	// clients refuse a chain with strays in it.
	identity := tls.Certificate{PrivateKey: signer, Leaf: c.certificates[leaf]}
	for next := leaf; next >= 0; {
		link := c.certificates[next]
		identity.Certificate = append(identity.Certificate, link.Raw)
		c.certificates = slices.DeleteFunc(c.certificates, link.Equal)
		next = slices.IndexFunc(c.certificates, func(issuer *x509.Certificate) bool {
			return bytes.Equal(issuer.RawSubject, link.RawIssuer)
		})
	}
	return identity, nil
}

// trusted returns the certificates that others are checked against.
func (s store) trusted() ([]*x509.Certificate, error) {
	c, err := s.open(false)
	if err == nil && len(c.certificates) == 0 {
		err = errors.New("the store holds no certificate")
	}
	return c.certificates, err
}

func (s store) open(forKey bool) (c contents, err error) {
	// The libraries index and decrypt by the file's word, and damage can make them panic.
	defer func() {
		if cause := recover(); cause != nil {
			c, err = contents{}, fmt.Errorf("the store is damaged, or the password is wrong: %v", cause)
		}
	}()
	const derSequence = 0x30
	switch text := decodeText(s.data); {
	case bytes.HasPrefix(s.data, []byte{0xfe, 0xed, 0xfe, 0xed}):
		return s.openJKS(forKey)
	case strings.Contains(text, "-----BEGIN "):
		return s.openPEM([]byte(text), forKey)
	case len(s.data) > 0 && s.data[0] == derSequence:
		return s.openPKCS12(forKey)
	default:
		return c, errors.New("expected a PEM, PKCS12 or JKS file")
	}
}

func (s store) openPEM(text []byte, forKey bool) (c contents, err error) {
	for block, rest := pem.Decode(text); block != nil && err == nil; block, rest = pem.Decode(rest) {
		switch {
		case block.Type == "CERTIFICATE":
			err = c.add(block.Bytes)
		case forKey && c.key == nil && strings.HasSuffix(block.Type, "PRIVATE KEY"):
			c.key, err = s.pemKey(block)
		}
	}
	return c, err
}

func (s store) pemKey(block *pem.Block) (crypto.PrivateKey, error) {
	switch {
	case block.Headers["DEK-Info"] != "":
		return nil, errors.New("the key has OpenSSL's old encryption: convert it with openssl pkcs8 -topk8")
	case block.Type == "RSA PRIVATE KEY":
		return x509.ParsePKCS1PrivateKey(block.Bytes)
	case block.Type == "EC PRIVATE KEY":
		return x509.ParseECPrivateKey(block.Bytes)
	case block.Type != "ENCRYPTED PRIVATE KEY":
		return x509.ParsePKCS8PrivateKey(block.Bytes)
	case s.password == "":
		return nil, errors.New("the key is encrypted, and no password is set")
	default:
		return pkcs8.ParsePKCS8PrivateKey(block.Bytes, []byte(s.password))
	}
}

func (s store) openPKCS12(forKey bool) (c contents, err error) {
	key, first, others, err := pkcs12.DecodeChain(s.data, s.password)
	// A key with only its own certificate also serves as a trust store. With
	// more, the library cannot tell the trusted ones from the key's issuers.
	if forKey || err == nil && len(others) == 0 {
		return contents{key: key, certificates: append(others, first)}, err
	}
	c.certificates, err = pkcs12.DecodeTrustStore(s.data, s.password)
	if err != nil && !errors.Is(err, pkcs12.ErrIncorrectPassword) {
		err = fmt.Errorf("%w; expected only certificates, as keytool -importcert stores them", err)
	}
	return c, err
}

func (s store) openJKS(forKey bool) (c contents, err error) {
	if !s.jksIntact() {
		return c, errors.New("the password is wrong or missing, or the store is damaged")
	}
	jks := keystore.New(keystore.WithOrderedAliases())
	if err := jks.Load(bytes.NewReader(s.data), []byte(s.password)); err != nil {
		return c, err
	}
	for _, alias := range jks.Aliases() {
		var chain []keystore.Certificate
		switch isKey := jks.IsPrivateKeyEntry(alias); {
		case forKey && isKey && c.key != nil:
			return c, errors.New("the store holds several private keys: expected one")
		case forKey && isKey:
			var entry keystore.PrivateKeyEntry
			if entry, err = jks.GetPrivateKeyEntry(alias, []byte(s.password)); err == nil {
				c.key, err = x509.ParsePKCS8PrivateKey(entry.PrivateKey)
			}
			chain = entry.CertificateChain
		case isKey: // Java trusts a key's own certificate, but not its issuers
			chain, err = jks.GetPrivateKeyEntryCertificateChain(alias)
			chain = chain[:min(1, len(chain))]
		case !forKey:
			var entry keystore.TrustedCertificateEntry
			entry, err = jks.GetTrustedCertificateEntry(alias)
			chain = append(chain, entry.Certificate)
		}
		for _, certificate := range chain {
			err = errors.Join(err, c.add(certificate.Content))
		}
		if err != nil {
			return c, fmt.Errorf("entry %q: %w", alias, err)
		}
	}
	return c, nil
}

// jksIntact checks the digest at the file's end. The library does so too, but
// only after it has allocated whatever the lengths in the file ask for.
func (s store) jksIntact() bool {
	body := s.data[:max(0, len(s.data)-sha1.Size)]
	var salted []byte
	for _, unit := range utf16.Encode([]rune(s.password)) {
		salted = binary.BigEndian.AppendUint16(salted, unit)
	}
	digest := sha1.Sum(slices.Concat(salted, []byte("Mighty Aphrodite"), body))
	return bytes.Equal(digest[:], s.data[len(body):])
}

func (c *contents) add(der []byte) error {
	certificate, err := x509.ParseCertificate(der)
	if err == nil {
		c.certificates = append(c.certificates, certificate)
	}
	return err
}
