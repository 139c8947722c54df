package store

import (
	"errors"
	"fmt"

	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/server/internal/tree"
	"github.com/zkd/zkd/snapshot"
)

// incoming is a snapshot on its way from the leader.
type incoming struct {
	zxid   zab.Zxid
	writer *snapshot.Writer
	loader *tree.Loader
	err    error
}

func (in *incoming) invalid(err error) error {
	return fmt.Errorf("the snapshot received at %v makes no tree: %w", in.zxid, err)
}

// BeginReceive starts taking in the leader's snapshot at z, in place of any unfinished one.
func (s *Store) BeginReceive(z zab.Zxid, membership []byte) error {
	if err := s.AbortReceive(); err != nil {
		return err
	}
	w, err := s.CreateSnapshot(z, membership)
	if err == nil {
		w.Progress = s.opts.Installing
		s.incoming = &incoming{zxid: z, writer: w, loader: tree.NewLoader()}
	}
	return err
}

// Receive takes the next block. After an error, Install fails too.
func (s *Store) Receive(b zab.Block) error {
	in := s.incoming
	if in == nil {
		return errors.New("a block arrived, but no snapshot is being received")
	}
	if in.err == nil {
		in.err = in.writer.Add(b)
	}
	if in.err == nil {
		if err := in.loader.Add(b); err != nil {
			in.err = in.invalid(err)
		}
	}
	return in.err
}

// AbortReceive drops the unfinished snapshot, if there is one.
func (s *Store) AbortReceive() error {
	in := s.incoming
	s.incoming = nil
	if in == nil {
		return nil
	}
	return in.writer.Abort()
}

// Install makes the received snapshot durable, and only then retires the log, which must end
// below it. In the other order a crash would leave neither, and lose entries that this member
// had acknowledged. It returns the tree and the size of the file. (F4, D5)
func (s *Store) Install() (t *tree.Tree, bytes int64, err error) {
	in := s.incoming
	if in == nil {
		return nil, 0, errors.New("there is no received snapshot to install")
	}
	if t, err = s.receivedTree(); err != nil {
		return nil, 0, errors.Join(err, s.AbortReceive())
	}
	s.incoming = nil
	info, err := in.writer.Commit()
	if err != nil {
		return nil, 0, err
	}
	if err := s.log.Reset(in.zxid); err != nil {
		return nil, 0, err
	}
	if _, err := s.trimSnapshots(in.zxid); err != nil {
		return nil, 0, err
	}
	return t, info.Bytes, nil
}

func (s *Store) receivedTree() (*tree.Tree, error) {
	in := s.incoming
	if in.err != nil {
		return nil, in.err
	}
	if last := s.log.Last(); in.zxid <= last {
		return nil, fmt.Errorf("cannot install a snapshot at %v: the log already reaches %v", in.zxid, last)
	}
	t, err := in.loader.Finish()
	if err != nil {
		return nil, in.invalid(err)
	}
	return t, nil
}
