package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zkd/zkd/client"
	"github.com/zkd/zkd/server/datadir"
)

const permLetters = "cdrwa"

// permOf returns the permission of the letter at an index of permLetters.
func permOf(index int) client.Perm {
	return [...]client.Perm{client.PermCreate, client.PermDelete, client.PermRead, client.PermWrite, client.PermAdmin}[index]
}

// parseACL cuts at the first and the last colon, since an id may hold more.
func parseACL(entries []string) (acl []client.ACL, err error) {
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

func (t *cliTool) getACLCommand() *cobra.Command {
	return t.command(&cobra.Command{
		Use:     "getacl PATH",
		Aliases: []string{"getAcl"},
		Short:   "Print a znode's ACL, one SCHEME:ID:PERMS on each line",
		Example: "  zkd cli getacl /secret --auth digest:ann:pw",
		Args:    cobra.ExactArgs(1),
	}, func(ctx context.Context, args []string) error {
		acl, _, err := t.zk.GetACL(ctx, args[0])
		if err != nil {
			return err
		}
		for _, a := range acl {
			entry := datadir.ACL{Scheme: a.Scheme, ID: a.ID}
			for i, letter := range permLetters {
				if a.Perms&permOf(i) != 0 {
					entry.Perms += string(letter)
				}
			}
			if err := printResult(&t.output, entry, "%s:%s:%s\n", entry.Scheme, entry.ID, entry.Perms); err != nil {
				return err
			}
		}
		return nil
	})
}

func (t *cliTool) setACLCommand() *cobra.Command {
	cmd := t.command(&cobra.Command{
		Use:     "setacl PATH SCHEME:ID:PERMS...",
		Aliases: []string{"setAcl"},
		Short:   "Replace a znode's ACL",
		Long: `Replace a znode's ACL.

PERMS has letters for create, delete, read, write and admin. The scheme auth,
with an empty ID, stands for whoever --auth says you are.`,
		Example: "  zkd cli setacl /app auth::cdrwa world:anyone:r --auth digest:ann:pw",
		Args:    cobra.MinimumNArgs(2),
	}, func(ctx context.Context, args []string) error {
		acl, err := parseACL(args[1:])
		if err != nil {
			return err
		}
		stat, err := t.zk.SetACL(ctx, args[0], acl, t.version)
		if err != nil {
			return err
		}
		return printResult(&t.output, znodeOf(args[0], stat), "")
	})
	t.versionFlag(cmd, "ACL")
	return cmd
}
