package node_test

import (
	"crypto/tls"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/server"
)

func TestValidateNamesEachProblem(t *testing.T) {
	one, two := server.Member{ID: 1, Host: "a", PeerPort: 1}, server.Member{ID: 2, Host: "b", PeerPort: 1}
	certified := []tls.Certificate{{}}
	for want, c := range map[string]server.Config{
		"not among the members":             {ID: 3, Members: []server.Member{one, two}},
		"member 1 is listed twice":          {ID: 1, Members: []server.Member{one, one}},
		"member 0 has no host":              {Members: []server.Member{{PeerPort: 1}}},
		"peer port 70000":                   {Members: []server.Member{{Host: "a", PeerPort: 70000}}},
		"needs a voter":                     {Members: []server.Member{{Host: "a", PeerPort: 1, Observer: true}}},
		"together with DataDir":             {DataDir: "data"},
		`ClientAddr "2181" is not`:          {ClientAddr: "2181"},
		"ClientListener are both set":       {ClientAddr: "127.0.0.1:0", ClientListener: &net.TCPListener{}},
		"a standalone server has no peers":  {PeerListener: &net.TCPListener{}},
		"TickTime is -1s":                   {TickTime: -time.Second},
		"1m0s is above MaxSessionTimeout":   {MinSessionTimeout: time.Minute},
		"MaxFrameSize is 1073741824":        {MaxFrameSize: 1 << 30},
		"needs a ClientTLS":                 {SecureClientAddr: "127.0.0.1:0"},
		"without SecureClientAddr":          {ClientTLS: &tls.Config{Certificates: certified}},
		"PeerTLS has no RootCAs":            {PeerTLS: &tls.Config{Certificates: certified}},
		"peers are always verified":         {PeerTLS: &tls.Config{InsecureSkipVerify: true}},
		"SuperDigest is not of the form":    {SuperDigest: "secret"},
		"RequireSASL is set without SASLUs": {RequireSASL: true},
	} {
		c.InMemory = true
		require.ErrorContains(t, c.Validate(), want)
		require.NotContains(t, c.Validate().Error(), "secret")
	}
	require.NoError(t, server.Config{InMemory: true, ID: 2, Members: []server.Member{one, two}}.Validate())
}
