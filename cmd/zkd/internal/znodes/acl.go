package znodes

import (
	"fmt"
	"strings"

	"github.com/zkd/zkd/client"
	"github.com/zkd/zkd/internal/acl"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/server/datadir"
)

// ParseACL cuts at the first and the last colon, since an id may hold more.
func ParseACL(entries []string) (list []client.ACL, err error) {
	for _, text := range entries {
		scheme, rest, _ := strings.Cut(text, ":")
		last := strings.LastIndexByte(rest, ':')
		if last < 0 || strings.Trim(rest[last+1:], acl.PermLetters) != "" {
			return nil, fmt.Errorf("%q is not an ACL entry: expected SCHEME:ID:PERMS, with PERMS from %s", text, acl.PermLetters)
		}
		entry := client.ACL{Scheme: scheme, ID: rest[:last]}
		for _, letter := range rest[last+1:] {
			entry.Perms |= client.Perm(acl.PermOf(letter))
		}
		list = append(list, entry)
	}
	return list, nil
}

// SpellACL returns an entry with its permissions as letters.
func SpellACL(a client.ACL) datadir.ACL {
	return datadir.ACL{Scheme: a.Scheme, ID: a.ID, Perms: acl.Spell(wire.Perms(a.Perms))}
}
