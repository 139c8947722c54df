package sasl

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestProofMatchesTheRFCsExample(t *testing.T) {
	r := directives{"nonce": "OA6MG9tEQGm2hh", "nc": firstUse, "cnonce": "OA6MHXh6VqTrRk", "digest-uri": "imap/elwood.innosoft.com"}
	const secret = "chris:elwood.innosoft.com:secret"
	require.Equal(t, "d388dad90d4bbd760a152321f2143af7", proof(secret, r, "AUTHENTICATE"))
	require.Equal(t, "ea40f60335c427b5527b84dbabcdfffd", proof(secret, r, ""))
}

func challengedExchange(t testing.TB) *Exchange {
	t.Helper()
	e := NewExchange(map[string]string{"bob": "secret", "zoë": "clé", `a"b,c`: "x"}, [16]byte{1})
	challenge, user, err := e.Step(nil)
	require.NoError(t, err)
	require.Empty(t, user)
	require.Equal(t, `realm="zk-sasl-md5",nonce="AQAAAAAAAAAAAAAAAAAAAA",charset=utf-8,algorithm=md5-sess`, string(challenge))
	return e
}

// respond signs bob's usual response, after the changes, with the given secret.
func respond(e *Exchange, secret string, changes directives) (token []byte, rspauth string) {
	r := directives{
		"charset": "utf-8", "username": "bob", "realm": realm, "nonce": e.nonce,
		"nc": firstUse, "cnonce": "c", "digest-uri": digestURI, "qop": "auth",
	}
	maps.Copy(r, changes)
	r["response"] = proof(secret, r, "AUTHENTICATE")
	for name, value := range r {
		if value != "" {
			token = fmt.Appendf(token, `%s="%s", `, name, strings.ReplaceAll(value, `"`, `\"`))
		}
	}
	return token, "rspauth=" + proof(secret, r, "")
}

func TestLogin(t *testing.T) {
	const bob = "bob:zk-sasl-md5:secret"
	for name, c := range map[string]struct {
		secret  string
		changes directives
		user    string
		refusal string
	}{
		"plain":            {secret: bob, user: "bob"},
		"own authzid":      {secret: bob, changes: directives{"authzid": "bob"}, user: "bob"},
		"no qop":           {secret: bob, changes: directives{"qop": ""}, user: "bob"},
		"quoted name":      {secret: `a"b,c:zk-sasl-md5:x`, changes: directives{"username": `a"b,c`}, user: `a"b,c`},
		"UTF-8 hash":       {secret: "zoë:zk-sasl-md5:clé", changes: directives{"username": "zoë"}, user: "zoë"},
		"Latin-1 hash":     {secret: "zo\xeb:zk-sasl-md5:cl\xe9", changes: directives{"username": "zoë"}, user: "zoë"},
		"Latin-1 name":     {secret: "zo\xeb:zk-sasl-md5:cl\xe9", changes: directives{"username": "zo\xeb", "charset": ""}, user: "zoë"},
		"wrong password":   {secret: "bob:zk-sasl-md5:guess", refusal: "wrong password"},
		"unknown user":     {secret: "eve:zk-sasl-md5:", changes: directives{"username": "eve"}, refusal: "unknown user"},
		"replay":           {secret: bob, changes: directives{"nonce": "old"}, refusal: "another challenge"},
		"second use":       {secret: bob, changes: directives{"nc": "00000002"}, refusal: "nc is"},
		"other realm":      {secret: bob, changes: directives{"realm": "x"}, refusal: "realm is"},
		"other service":    {secret: bob, changes: directives{"digest-uri": "imap/x"}, refusal: "digest-uri is"},
		"privacy layer":    {secret: bob, changes: directives{"qop": "auth-conf"}, refusal: "qop is"},
		"other charset":    {secret: bob, changes: directives{"charset": "utf-16"}, refusal: "charset is"},
		"foreign authzid":  {secret: bob, changes: directives{"authzid": "root"}, refusal: "act as another"},
		"no cnonce":        {secret: bob, changes: directives{"cnonce": ""}, refusal: "lacks cnonce"},
		"repeated name":    {secret: bob, changes: directives{"USERNAME": "root"}, refusal: "repeated"},
		"oversize message": {secret: bob, changes: directives{"cnonce": strings.Repeat("c", maxResponse)}, refusal: "exceeds"},
	} {
		t.Run(name, func(t *testing.T) {
			e := challengedExchange(t)
			token, rspauth := respond(e, c.secret, c.changes)
			reply, user, err := e.Step(token)
			require.Equal(t, c.user, user)
			if c.refusal != "" {
				require.ErrorContains(t, err, c.refusal)
			} else {
				require.NoError(t, err)
				require.Equal(t, rspauth, string(reply))
			}
			token, _ = respond(e, bob, nil)
			_, _, err = e.Step(token)
			require.ErrorContains(t, err, "is over", "one nonce allows one guess")
		})
	}
}

func FuzzStep(f *testing.F) {
	token, _ := respond(challengedExchange(f), "bob:zk-sasl-md5:guess", nil)
	f.Add(token)
	f.Add([]byte(`username="open\`))
	f.Fuzz(func(t *testing.T, token []byte) {
		_, user, err := challengedExchange(t).Step(token)
		require.Error(t, err)
		require.Empty(t, user)
	})
}
