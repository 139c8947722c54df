package memberspec

import (
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"unicode"
)

// cutHost splits "host:" or "[IPv6]:" off the front of text.
func cutHost(text string) (host, rest string, err error) {
	if bracketed, ok := strings.CutPrefix(text, "["); ok {
		if host, rest, ok = strings.Cut(bracketed, "]:"); !ok {
			return "", "", errors.New(`an IPv6 address must end in "]:" and a port`)
		}
		if addr, err := netip.ParseAddr(host); err != nil || strings.ContainsFunc(addr.Zone(), ForeignToNames) {
			return "", "", fmt.Errorf("%q is not an IPv6 address", host)
		}
		return host, rest, nil
	}
	host, rest, _ = strings.Cut(text, ":")
	if host = strings.TrimSpace(host); host == "" {
		return "", "", errors.New("the host is missing (an IPv6 address needs brackets)")
	}
	if strings.ContainsFunc(host, ForeignToNames) {
		return "", "", fmt.Errorf("%q is not a host name", host)
	}
	return host, rest, nil
}

// ForeignToNames reports whether no host name may hold r.
func ForeignToNames(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-._", r)
}

func parsePort(text string) (int, error) {
	port, err := strconv.ParseUint(strings.TrimSpace(text), 10, 16)
	if err != nil {
		return 0, fmt.Errorf("%q is not a port from 0 to 65535", text)
	}
	return int(port), nil
}

func joinHostPort(host string, port int) string {
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	return host + ":" + strconv.Itoa(port)
}
