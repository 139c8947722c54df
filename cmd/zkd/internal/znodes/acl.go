package znodes

import (
	"fmt"
	"strings"

	"github.com/zkd/zkd/client"
	"github.com/zkd/zkd/server/datadir"
)

const permLetters = "cdrwa"

// permOf returns the permission of the letter at an index of permLetters.
func permOf(index int) client.Perm {
	return [...]client.Perm{client.PermCreate, client.PermDelete, client.PermRead, client.PermWrite, client.PermAdmin}[index]
}

// ParseACL cuts at the first and the last colon, since an id may hold more.
func ParseACL(entries []string) (acl []client.ACL, err error) {
	for _, text := range entries {
		scheme, rest, _ := strings.Cut(text, ":")
		last := strings.LastIndexByte(rest, ':')
		if last < 0 || strings.Trim(rest[last+1:], permLetters) != "" {
			return nil, fmt.Errorf("%q is not an ACL entry: expected SCHEME:ID:PERMS, with PERMS from %s", text, permLetters)
		}
		entry := client.ACL{Scheme: scheme, ID: rest[:last]}
		for _, letter := range rest[last+1:] {
			entry.Perms |= permOf(strings.IndexRune(permLetters, letter))
		}
		acl = append(acl, entry)
	}
	return acl, nil
}

// SpellACL returns an entry with its permissions as letters.
func SpellACL(a client.ACL) datadir.ACL {
	entry := datadir.ACL{Scheme: a.Scheme, ID: a.ID}
	for i, letter := range permLetters {
		if a.Perms&permOf(i) != 0 {
			entry.Perms += string(letter)
		}
	}
	return entry
}
