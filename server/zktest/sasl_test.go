package zktest_test

import (
	"crypto/md5"
	"fmt"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/wire/wiretest"
	"github.com/zkd/zkd/server/zktest"
)

// logIn runs the client's side of DIGEST-MD5. A token is framed as a path is.
func (s *session) logIn(user, password string) wire.Code {
	const realm, uri = "zk-sasl-md5", "zookeeper/zk-sasl-md5"
	challenge := s.Do(wire.Part{Op: wire.OpSASL, Body: wire.PathRequest{}}).Body
	nonce := regexp.MustCompile(`nonce="(.*?)"`).FindSubmatch(challenge)[1]
	hash := func(format string, args ...any) [md5.Size]byte { return md5.Sum(fmt.Appendf(nil, format, args...)) }
	secret := hash("%s:%s:%s", user, realm, password)
	response := hash("%x:%s:00000001:c:auth:%x", hash("%s:%s:c", secret[:], nonce), nonce, hash("AUTHENTICATE:%s", uri))
	return s.Do(wire.Part{Op: wire.OpSASL, Body: wire.PathRequest{Path: fmt.Sprintf(
		`charset=utf-8,username=%q,realm=%q,nonce=%q,nc=00000001,cnonce="c",digest-uri=%q,response=%x,qop=auth`, user, realm, nonce, uri, response,
	)}}).Code
}

func TestSASLUsers(t *testing.T) {
	e := trio(t, zktest.SASLUsers(map[string]string{"alice": "secret"}), zktest.SuperUser("root", "toor"))
	alice, other := open(t, e, 2), open(t, e, 2)
	require.Equal(t, wire.OK, alice.logIn("alice", "secret"))
	private := wire.CreateRequest{Path: "/hers", ACL: []wire.ACL{{Perms: wire.PermAll, Scheme: "sasl", ID: "alice"}}}
	require.Equal(t, wire.OK, alice.Do(wire.Part{Op: wire.OpCreate, Body: private}).Code)
	write := wire.SetDataRequest{Path: "/hers", Version: wire.AnyVersion}
	require.Equal(t, wire.OK, alice.Do(wire.Part{Op: wire.OpSetData, Body: write}).Code)
	require.Equal(t, wire.NoAuth, other.Do(wire.Part{Op: wire.OpSetData, Body: write}).Code)
	other.Do(wire.Part{Op: wire.OpAuth, Body: wire.AuthRequest{Scheme: "digest", Credentials: []byte("root:toor")}})
	require.Equal(t, wire.OK, other.Do(wire.Part{Op: wire.OpSetData, Body: write}).Code)

	require.Equal(t, wire.AuthFailed, other.logIn("alice", "guess"))
	other.RequireClosed()
}

func TestRequireSASL(t *testing.T) {
	e := zktest.Start(t, zktest.SASLUsers(map[string]string{"alice": "secret"}), zktest.RequireSASL())
	e.Seed(zktest.Tree{"/a": ""})
	alice, other := open(t, e, 1), open(t, e, 1)
	require.Equal(t, wire.OK, alice.logIn("alice", "secret"))
	require.Equal(t, wire.OK, alice.Do(wiretest.Read(wire.OpExists, "/a")).Code)
	require.Equal(t, wire.SessionClosedRequireSASL, other.Do(wiretest.Read(wire.OpExists, "/a")).Code)
	other.RequireClosed()
}
