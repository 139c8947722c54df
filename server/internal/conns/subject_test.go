package conns

import (
	"crypto/x509"
	"encoding/hex"
	"testing"

	"github.com/stretchr/testify/require"
)

// The cases are what getName returns for a Java X500Principal made from these bytes.
func TestSubjectsAreSpelledAsInJava(t *testing.T) {
	for encoded, want := range map[string]string{
		"304c31133011060a0992268993f22c64011916036f726731173015060a0992268993f22c64011916076578616d706c65310c300a060355040b13036f7073310e300c06035504031305616c696365": `CN=alice,OU=ops,DC=example,DC=org`,
		"3044310b3009060355040613024445311d300a06035504031303626f62300f060a0992268993f22c6401011301373116301406092a864886f70d01090116076140622e6f7267":                 `1.2.840.113549.1.9.1=#16076140622e6f7267,CN=bob+UID=7,C=DE`,
		"3020310a3008060355040313017831123010060355040a0c09612c20623d63202331":                                                                                         `O=a\, b\=c \#1,CN=x`,
	} {
		der, err := hex.DecodeString(encoded)
		require.NoError(t, err)
		require.Equal(t, want, subject(&x509.Certificate{RawSubject: der}))
	}
}
