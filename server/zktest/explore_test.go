package zktest_test

import (
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/server/zktest"
)

func lockAndUnlock(t testing.TB, e *zktest.Ensemble) {
	lock := zk.NewLock(stock(t, e, "worker"), "/lock", anyone)
	if err := persist(lock.Lock); err != nil {
		t.Skip(err)
	}
	if err := persist(lock.Unlock); err != nil {
		t.Skip(err)
	}
	require.Equal(t, zktest.Tree{"/lock": ""}, e.Dump())
}

func TestX(t *testing.T) {
	explored(t, lockAndUnlock)
}

func TestY(t *testing.T) {
	zktest.Explore(t, lockAndUnlock)
}
