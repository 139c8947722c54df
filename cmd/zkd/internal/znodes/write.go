package znodes

import (
	"context"
	"errors"
	"time"

	"github.com/zkd/zkd/client"
)

// CreateOptions say what kind of node to create.
type CreateOptions struct {
	Parents, Ephemeral, Sequential, Container bool
	TTL                                       time.Duration
	ACL                                       []string // for [ParseACL]
}

func (o CreateOptions) forClient() (options []client.CreateOption, err error) {
	for mode, set := range map[client.Mode]bool{client.Ephemeral: o.Ephemeral, client.Sequential: o.Sequential, client.Container: o.Container} {
		if set {
			options = append(options, mode)
		}
	}
	if o.TTL != 0 {
		options = append(options, client.WithTTL(o.TTL))
	}
	acl, err := ParseACL(o.ACL)
	if len(acl) > 0 {
		options = append(options, client.WithACL(acl...))
	}
	return options, err
}

// Create returns the new node's path, and the session that made it, which an ephemeral ends with.
func Create(ctx context.Context, zk *client.Client, path string, data []byte, o CreateOptions) (string, *client.Session, error) {
	options, err := o.forClient()
	if err != nil {
		return "", nil, err
	}
	session, err := zk.Session(ctx)
	if err != nil {
		return "", nil, err
	}
	created, err := session.Create(ctx, path, data, options...)
	if o.Parents && errors.Is(err, client.ErrNoNode) {
		if err = session.CreateAll(ctx, Parent(path)); err == nil {
			created, err = session.Create(ctx, path, data, options...)
		}
	}
	return created, session, err
}

// Delete removes one node at a version, or else a whole subtree.
func Delete(ctx context.Context, zk *client.Client, path string, version int32, recursive bool) error {
	switch {
	case !recursive:
		return zk.Delete(ctx, path, version)
	case path == "/":
		return errors.New("the root cannot be deleted: name its children")
	}
	return zk.DeleteAll(ctx, path)
}
