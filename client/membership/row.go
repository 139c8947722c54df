package membership

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Address identifies one run of one member. Its text form, ip:port@generation, names the row.
type Address struct {
	Endpoint netip.AddrPort
	// Generation tells apart the processes that use the endpoint in turn.
	Generation int64
}

// ParseAddress reads the form that String writes.
func ParseAddress(s string) (Address, error) {
	endpoint, generation, _ := strings.Cut(s, "@")
	e, endpointErr := netip.ParseAddrPort(endpoint)
	g, generationErr := strconv.ParseInt(generation, 10, 64)
	if endpointErr != nil || generationErr != nil {
		return Address{}, fmt.Errorf("address %q is not ip:port@generation", s)
	}
	return Address{e, g}, nil
}

func (a Address) String() string { return fmt.Sprintf("%s@%d", a.Endpoint, a.Generation) }

// MarshalText refuses an address that could not be read back, or could not name a node.
func (a Address) MarshalText() ([]byte, error) {
	if !a.Endpoint.IsValid() || strings.ContainsAny(a.Endpoint.Addr().Zone(), "/@") {
		return nil, fmt.Errorf("address %q is not ip:port@generation", a.String())
	}
	return []byte(a.String()), nil
}

// UnmarshalText is ParseAddress.
func (a *Address) UnmarshalText(text []byte) (err error) {
	*a, err = ParseAddress(string(text))
	return err
}

// Status is a member's stage of life.
type Status string

// The stages, in order.
const (
	Joining      Status = "Joining"
	Active       Status = "Active"
	ShuttingDown Status = "ShuttingDown"
	Stopping     Status = "Stopping"
	Dead         Status = "Dead"
)

// Vote is one member's suspicion that another has failed.
type Vote struct {
	Voter Address   `json:"voter"`
	Time  time.Time `json:"time"`
}

// Row is what the table says about a member.
type Row struct {
	Address Address `json:"address"`
	Status  Status  `json:"status"`
	Name    string  `json:"name"`
	Host    string  `json:"host"`
	// ProxyPort is 0 unless the member is a gateway.
	ProxyPort uint16    `json:"proxyPort"`
	StartTime time.Time `json:"startTime"`
	Votes     []Vote    `json:"votes,omitempty"`
}

// Entry is a row as it was read.
type Entry struct {
	Row
	// ETag is the row's version, for Update.
	ETag      int32
	Heartbeat time.Time
}

func (r Row) checkStatus() error {
	if !slices.Contains([]Status{Joining, Active, ShuttingDown, Stopping, Dead}, r.Status) {
		return fmt.Errorf("unknown status %q", r.Status)
	}
	return nil
}

func (r Row) encode() ([]byte, error) {
	if err := r.checkStatus(); err != nil {
		return nil, err
	}
	return json.Marshal(r)
}

func decodeRow(name string, data []byte) (row Row, err error) {
	if err = json.Unmarshal(data, &row); err == nil {
		err = row.checkStatus()
	}
	if err == nil && row.Address.String() != name {
		err = fmt.Errorf("it holds the address %q", row.Address)
	}
	if err != nil {
		return Row{}, fmt.Errorf("%w: row %q: %w", ErrCorrupt, name, err)
	}
	return row, nil
}
