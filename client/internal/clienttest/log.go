package clienttest

import (
	"slices"
	"sync"
	"testing"
	"time"
)

// Log collects values from any goroutine, for a test to wait on.
type Log[T any] struct {
	t      *testing.T
	mu     sync.Mutex
	values []T
	grown  chan struct{}
}

// NewLog returns an empty log.
func NewLog[T any](t *testing.T) *Log[T] { return &Log[T]{t: t, grown: make(chan struct{})} }

// Add appends a value.
func (l *Log[T]) Add(v T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.values = append(l.values, v)
	close(l.grown)
	l.grown = make(chan struct{})
}

// All returns the values so far.
func (l *Log[T]) All() []T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.values)
}

// Clear forgets the values so far.
func (l *Log[T]) Clear() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.values = nil
}

// Await returns the first value, past or future, that matches.
func (l *Log[T]) Await(what string, match func(T) bool) T {
	l.t.Helper()
	values := l.until(what, func(values []T) bool { return slices.ContainsFunc(values, match) })
	return values[slices.IndexFunc(values, match)]
}

// AwaitLast waits until the newest value matches.
func (l *Log[T]) AwaitLast(what string, match func(T) bool) T {
	l.t.Helper()
	values := l.until(what, func(values []T) bool { return len(values) > 0 && match(values[len(values)-1]) })
	return values[len(values)-1]
}

// AwaitLen returns all the values once there are at least n.
func (l *Log[T]) AwaitLen(n int) []T {
	l.t.Helper()
	return l.until("more values", func(values []T) bool { return len(values) >= n })
}

func (l *Log[T]) until(what string, done func([]T) bool) []T {
	l.t.Helper()
	for deadline := time.After(patience); ; {
		l.mu.Lock()
		values, grown := l.values, l.grown
		l.mu.Unlock()
		if done(values) {
			return slices.Clone(values)
		}
		select {
		case <-grown:
		case <-deadline:
			l.t.Fatalf("still waiting for %s; the last of %d values were %+v", what, len(values), values[max(0, len(values)-10):])
		}
	}
}

type result[T any] struct {
	Value T
	Err   error
}

// Go starts a call, and returns a function that waits for it.
func Go[T any](t *testing.T, call func() (T, error)) (wait func() (T, error)) {
	outcome := NewLog[result[T]](t)
	go func() {
		v, err := call()
		outcome.Add(result[T]{v, err})
	}()
	return func() (T, error) {
		t.Helper()
		o := outcome.AwaitLen(1)[0]
		return o.Value, o.Err
	}
}
