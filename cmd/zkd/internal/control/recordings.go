package control

import (
	"io"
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
	Client     string      `json:"client,omitempty"`
	args
	Parts []part `json:"parts,omitempty"`
	Event string `json:"event,omitempty"`
}

type part struct {
	Op   zktest.Op `json:"op"`
	Path string    `json:"path"`
	args
}

func requestOf(q zktest.Request) request {
	return request{
		Op: q.Op, Paths: q.Paths, Session: sessionID(q.Session), Member: q.Member, Client: q.Client,
		Received: q.Received.UTC(), Answered: q.Answered.UTC(), Code: q.Code, Concurrent: q.Concurrent,
		args: argsOf(q.Op, q.Args), Event: q.Event,
		Parts: convert(q.Parts, func(p zktest.Part) part { return part{p.Op, p.Path, argsOf(p.Op, p.Args)} }),
	}
}

func recordingOf(r numbered[*zktest.Recording]) recording {
	return recording{r.id, convert(r.item.Requests(), requestOf)}
}

func (a *api) addRecording(_ *http.Request, in match) (recording, error) {
	m, err := a.clusterMatch(in)
	if err != nil {
		return recording{}, err
	}
	r, err := a.cluster.Record(m)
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

// getTimeline answers in plain text, since the timeline is for people to read.
func (a *api) getTimeline(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, a.cluster.Timeline()) // fails only if the client has gone
}
