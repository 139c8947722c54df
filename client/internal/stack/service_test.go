package stack_test

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/client"
	"github.com/zkd/zkd/client/election"
	ct "github.com/zkd/zkd/client/internal/clienttest"
	"github.com/zkd/zkd/client/lock"
	"github.com/zkd/zkd/client/membership"
	"github.com/zkd/zkd/client/registry"
	"github.com/zkd/zkd/client/treecache"
	"github.com/zkd/zkd/server/zktest"
)

// witness holds what the services were promised, outside the ensemble.
type witness struct {
	t        *testing.T
	progress *ct.Log[string] // the name of each job that completes

	mu            sync.Mutex
	ledger        zktest.Tree
	tableVersions map[int32]bool
	tokens        map[string]int64
	holders       map[string]func() bool
}

// grant checks a lock or a term against the one before it.
func (w *witness) grant(name string, token int64, held func() bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !held() {
		return
	}
	if previous := w.holders[name]; previous != nil {
		assert.False(w.t, previous(), "two hold the %s", name)
	}
	assert.Greater(w.t, token, w.tokens[name], "tokens of the %s only rise", name)
	w.tokens[name], w.holders[name] = token, held
}

// service is one process of an application that uses the whole stack.
type service struct {
	*witness
	*ct.Client
	id  string
	ctx context.Context

	registration *registry.Registration
	discovery    *registry.Discovery
	cache        *treecache.Cache
	table        *membership.Table

	member    registry.Member
	mode      registry.State
	row       membership.Row
	ackedETag int32
}

func startService(t *testing.T, ctx context.Context, e *zktest.Ensemble, w *witness, n int) *service {
	s := &service{witness: w, Client: ct.Attach(t, e), id: fmt.Sprint("service-", n), ctx: ctx, mode: registry.Writable}
	s.member = registry.Member{ID: s.id}
	s.row = membership.Row{Status: membership.Active, Address: membership.Address{Endpoint: netip.MustParseAddrPort("192.0.2.1:1"), Generation: int64(n)}}
	c := s.Client.Client
	var errs [4]error
	s.registration, errs[0] = registry.Register(ctx, c, "/registry", s.member, s.mode)
	s.discovery, errs[1] = registry.Discover(ctx, c, "/registry")
	s.cache, errs[2] = treecache.Open(ctx, c, "/", treecache.Config{})
	s.table, errs[3] = membership.New(c, "cluster")
	require.NoError(t, errors.Join(errs[:]...))
	require.NoError(t, errors.Join(c.CreateAll(ctx, "/ledger"), s.table.Initialize(ctx)))
	require.NoError(t, s.table.Insert(ctx, s.row, int32(n)))
	return s
}

func (s *service) jobs() map[string]func(round int) error {
	return map[string]func(int) error{"register": s.register, "table": s.updateRow, "lock": s.writeUnderLock, "elect": s.lead}
}

// work repeats a job until stop is closed. A job may fail only in the ways that the stack documents.
func (s *service) work(name string, job func(int) error, stop <-chan struct{}) {
	for round := 0; ; round++ {
		select {
		case <-stop:
			return
		case <-time.After(pace):
		}
		switch err := job(round); {
		case err == nil:
			s.progress.Add(name)
		case !isAny(err, client.ErrConnectionLost, client.ErrSessionLost, membership.ErrConflict, membership.ErrInconsistentSnapshot):
			s.t.Errorf("%s of %s: %v", name, s.id, err)
			return
		}
	}
}

func isAny(err error, targets ...error) bool {
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}

func (s *service) register(round int) error {
	s.mode = []registry.State{registry.ReadOnly, registry.Writable}[round%2]
	s.member.Properties = map[string]string{"round": strconv.Itoa(round)}
	return errors.Join(s.registration.SetMode(s.ctx, s.mode), s.registration.Update(s.ctx, s.member))
}

func (s *service) updateRow(int) error {
	got, err := s.table.ReadRow(s.ctx, s.row.Address)
	if err != nil {
		return err
	}
	if len(got.Entries) != 1 || got.Entries[0].ETag < s.ackedETag {
		return fmt.Errorf("etag %d was acknowledged, but the table has %+v", s.ackedETag, got)
	}
	if err := s.table.Update(s.ctx, s.row, got.Entries[0].ETag, got.Version); err != nil {
		return err
	}
	s.ackedETag = got.Entries[0].ETag + 1
	s.mu.Lock()
	defer s.mu.Unlock()
	assert.False(s.t, s.tableVersions[got.Version], "two writes were acknowledged on version %d", got.Version)
	s.tableVersions[got.Version] = true
	return nil
}

func (s *service) writeUnderLock(round int) error {
	l, err := lock.Acquire(s.ctx, s.Client.Client, "/lock")
	if err != nil {
		return err
	}
	s.grant("lock", l.Token(), l.Held)
	path, data := fmt.Sprint("/ledger/", s.id, "-", round), strconv.FormatInt(l.Token(), 10)
	if _, err = s.Create(s.ctx, path, []byte(data)); err == nil {
		s.mu.Lock()
		s.ledger[path] = data
		s.mu.Unlock()
	}
	time.Sleep(pace / 3) // so that crashes find the lock held
	return errors.Join(err, l.Release(s.ctx))
}

func (s *service) lead(int) error {
	candidate, err := election.Join(s.ctx, s.Client.Client, "/election", election.Config{})
	if err != nil {
		return err
	}
	term, err := candidate.Await(s.ctx)
	if err == nil {
		s.grant("leadership", term.Token(), candidate.IsLeader)
		time.Sleep(pace / 3)
	}
	return errors.Join(err, candidate.Close(s.ctx))
}
