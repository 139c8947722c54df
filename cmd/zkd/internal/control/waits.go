package control

import (
	"context"
	"net/http"
)

// whileAsked returns what wait does, or gives up when the request ends. The cluster's waits take no
// context, so wait then runs on until its patience is over or the cluster closes. It must
// therefore change nothing.
func whileAsked[T any](r *http.Request, wait func() (T, error)) (none T, _ error) {
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = wait()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-r.Context().Done():
		return none, context.Cause(r.Context())
	}
}

// waitWhileAsked is whileAsked for a wait without a result.
func waitWhileAsked(r *http.Request, wait func() error) error {
	_, err := whileAsked(r, func() (nothing, error) { return nothing{}, wait() })
	return err
}

type quiet struct {
	Ms milliseconds `json:"ms"`
}

func (a *api) awaitQuiet(r *http.Request, in quiet) (nothing, error) {
	d, err := in.Ms.positive("ms")
	if err != nil {
		return nothing{}, err
	}
	return nothing{}, waitWhileAsked(r, func() error { return a.cluster.AwaitQuiet(d) })
}
