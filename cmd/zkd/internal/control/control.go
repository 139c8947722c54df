// Package control offers a zktest cluster's controls over HTTP and JSON, and a
// page that uses them. openapi.json describes the routes.
package control

import (
	"embed"
	"net/http"

	"github.com/zkd/zkd/server/zktest"
)

//go:embed openapi.json page
var files embed.FS

type api struct {
	cluster    *zktest.Cluster
	journal    journal
	clients    clients
	faults     table[*zktest.Fault]
	recordings table[*zktest.Recording]
}

// New returns the handler of the API and the page.
func New(cluster *zktest.Cluster) http.Handler {
	a := &api{cluster: cluster, journal: journal{trace: cluster.Trace}}
	mux := http.NewServeMux()
	for pattern, handler := range a.routes() {
		mux.Handle(pattern, handler)
	}
	for pattern, name := range map[string]string{"GET /{$}": "page/index.html", "GET /openapi.json": "openapi.json"} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, files, name) })
	}
	mux.Handle("GET /page/{file}", http.FileServerFS(files))
	return guard(routeErrorsAsJSON(mux))
}

func (a *api) routes() map[string]http.Handler {
	return map[string]http.Handler{
		"GET /v1/members":                      handle(a.listMembers),
		"POST /v1/members":                     handle(a.addMember),
		"GET /v1/members/{member}":             handle(a.getMember),
		"GET /v1/members/{member}/disk":        handle(a.getDisk),
		"POST /v1/members/{members}/{action}":  handle(a.actOnMembers),
		"POST /v1/network/{action}":            handle(a.actOnNetwork),
		"GET /v1/clients":                      handle(a.listClients),
		"POST /v1/clients":                     handle(a.addClient),
		"GET /v1/clients/{client}":             handle(a.getClient),
		"GET /v1/sessions":                     handle(a.listSessions),
		"POST /v1/sessions/{session}/{action}": handle(a.actOnSession),
		"POST /v1/clock/advance":               handle(a.advanceClock),
		"GET /v1/tree":                         handle(a.getTree),
		"POST /v1/tree":                        handle(a.seedTree),
		"POST /v1/wait/tree":                   handle(a.awaitTree),
		"POST /v1/wait/quiet":                  handle(a.awaitQuiet),
		"GET /v1/faults":                       handle(a.listFaults),
		"POST /v1/faults":                      handle(a.addFault),
		"GET /v1/faults/{id}":                  handleItem(&a.faults, "fault", a.getFault),
		"DELETE /v1/faults/{id}":               handleItem(&a.faults, "fault", a.releaseFault),
		"POST /v1/recordings":                  handle(a.addRecording),
		"GET /v1/recordings/{id}":              handleItem(&a.recordings, "recording", a.getRecording),
		"DELETE /v1/recordings/{id}":           handleItem(&a.recordings, "recording", a.stopRecording),
		"GET /v1/timeline":                     http.HandlerFunc(a.getTimeline),
		"GET /v1/events":                       handle(a.listEvents),
	}
}
