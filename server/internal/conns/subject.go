package conns

import (
	"crypto/x509"
	"encoding/asn1"
	"fmt"
	"slices"
	"strings"
)

type attribute struct {
	Type  asn1.ObjectIdentifier
	Value asn1.RawValue
}

// attributeSET is one step of a name. Package asn1 reads the suffix as its type.
type attributeSET []attribute

// subject spells a certificate's subject as Java does, after RFC 2253, since
// ACLs compare the text. pkix.Name reorders it and knows other keywords.
func subject(cert *x509.Certificate) string {
	var name []attributeSET
	if _, err := asn1.Unmarshal(cert.RawSubject, &name); err != nil {
		return cert.Subject.String()
	}
	var steps []string
	for _, set := range slices.Backward(name) {
		var parts []string
		for _, a := range set {
			parts = append(parts, a.String())
		}
		steps = append(steps, strings.Join(parts, "+"))
	}
	return strings.Join(steps, ",")
}

func (a attribute) String() string {
	keyword, known := map[string]string{
		"2.5.4.3": "CN", "2.5.4.6": "C", "2.5.4.7": "L", "2.5.4.8": "ST", "2.5.4.9": "STREET", "2.5.4.10": "O", "2.5.4.11": "OU",
		"0.9.2342.19200300.100.1.25": "DC", "0.9.2342.19200300.100.1.1": "UID",
	}[a.Type.String()]
	if !known {
		return fmt.Sprintf("%v=#%x", a.Type, a.Value.FullBytes)
	}
	var value string
	if _, err := asn1.Unmarshal(a.Value.FullBytes, &value); err != nil {
		return fmt.Sprintf("%s=#%x", keyword, a.Value.FullBytes)
	}
	var text strings.Builder
	from, to := len(value)-len(strings.TrimLeft(value, " ")), len(strings.TrimRight(value, " "))
	for i, r := range value {
		if strings.ContainsRune(`,=+<>#;"\`, r) || i < from || i >= to {
			text.WriteByte('\\')
		}
		text.WriteRune(r)
	}
	return keyword + "=" + text.String()
}
