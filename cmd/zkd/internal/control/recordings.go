package control

import (
	"net/http"
	"time"

	"github.com/zkd/zkd/server/zktest"
)

type recording struct {
	ID       int       `json:"id"`
	Requests []request `json:"requests"`
}

type request struct {
	Op         zktest.Op   `json:"op"`
	Paths      []string    `json:"paths,omitempty"`
	Session    sessionID   `json:"session,omitempty"`
	Member     int         `json:"member"`
	Received   time.Time   `json:"received"`
	Answered   time.Time   `json:"answered,omitzero"`
	Code       zktest.Code `json:"code"`
	Concurrent int         `json:"concurrent"`
}

func recordingOf(r numbered[*zktest.Recording]) recording {
	return recording{r.id, convert(r.item.Requests(), func(q zktest.Request) request {
		return request{q.Op, q.Paths, sessionID(q.Session), q.Member, q.Received.UTC(), q.Answered.UTC(), q.Code, q.Concurrent}
	})}
}

func (a *api) addRecording(_ *http.Request, in match) (recording, error) {
	r, err := a.cluster.Record(in.forCluster())
	if err != nil {
		return recording{}, err
	}
	return recordingOf(a.recordings.add(r)), nil
}

func (a *api) getRecording(r *http.Request, found numbered[*zktest.Recording]) (recording, error) {
	count, err := queryCount(r, "wait", 0)
	if err == nil {
		_, err = whileAsked(r, func() ([]zktest.Request, error) { return a.cluster.AwaitRequests(found.item, count) })
	}
	return recordingOf(found), err
}

func (a *api) stopRecording(_ *http.Request, found numbered[*zktest.Recording]) (recording, error) {
	a.recordings.remove(found.id)
	found.item.Stop()
	return recordingOf(found), nil
}
