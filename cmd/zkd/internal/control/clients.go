package control

import (
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/zkd/zkd/server/zktest"
)

// clients are those that were named over HTTP. Only they can be aimed at, so that a misspelt name
// is an error and not a fault that never strikes.
type clients struct {
	mu     sync.Mutex
	byName map[string]*zktest.Client
}

func (c *clients) add(name string, client *zktest.Client) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byName == nil {
		c.byName = map[string]*zktest.Client{}
	}
	c.byName[name] = client
}

func (c *clients) find(name string) (*zktest.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	client, ok := c.byName[name]
	if !ok {
		return nil, refuse(http.StatusNotFound, "there is no client %q: POST /v1/clients names one", name)
	}
	return client, nil
}

func (c *clients) list() []namedClient {
	c.mu.Lock()
	defer c.mu.Unlock()
	return convert(slices.Sorted(maps.Keys(c.byName)), func(name string) namedClient { return clientOf(name, c.byName[name]) })
}

// namedClient has its addresses in the fields that zkd dev --json prints.
type namedClient struct {
	Name    string   `json:"name"`
	Connect string   `json:"connect"`
	Members []string `json:"members"`
}

func clientOf(name string, c *zktest.Client) namedClient {
	return namedClient{name, c.ConnectString(), c.Addrs()}
}

type newClient struct {
	Name string `json:"name"`
}

func (a *api) addClient(_ *http.Request, in newClient) (namedClient, error) {
	c, err := a.cluster.Client(in.Name)
	if err != nil {
		return namedClient{}, err
	}
	a.clients.add(in.Name, c)
	return clientOf(in.Name, c), nil
}

func (a *api) listClients(*http.Request, nothing) ([]namedClient, error) {
	return a.clients.list(), nil
}

func (a *api) getClient(r *http.Request, _ nothing) (namedClient, error) {
	name := r.PathValue("client")
	c, err := a.clients.find(name)
	if err != nil {
		return namedClient{}, err
	}
	return clientOf(name, c), nil
}
