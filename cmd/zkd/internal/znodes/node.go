// Package znodes does the work of zkd cli on a server's tree. It prints nothing.
package znodes

import (
	"fmt"
	"time"

	"github.com/zkd/zkd/client"
	"github.com/zkd/zkd/server/datadir"
)

// Node is a node in JSON, with the names that zkd snapshot uses.
type Node struct {
	Path     string    `json:"path"`
	Absent   bool      `json:"absent,omitempty"`
	Data     *[]byte   `json:"data,omitempty"`
	Children *[]string `json:"children,omitempty"`
	*nodeStat
}

type nodeStat struct {
	Czxid          datadir.Zxid `json:"czxid"`
	Mzxid          datadir.Zxid `json:"mzxid"`
	Pzxid          datadir.Zxid `json:"pzxid"`
	Ctime          time.Time    `json:"ctime"`
	Mtime          time.Time    `json:"mtime"`
	Version        int32        `json:"version"`
	Cversion       int32        `json:"cversion"`
	Aversion       int32        `json:"aversion"`
	EphemeralOwner string       `json:"ephemeralOwner,omitempty"`
	DataLength     int32        `json:"dataLength"`
	NumChildren    int32        `json:"numChildren"`
}

// NodeOf returns a node that has a Stat, and no data yet.
func NodeOf(path string, s client.Stat) Node {
	stat := nodeStat{
		Czxid: datadir.Zxid(s.Czxid), Mzxid: datadir.Zxid(s.Mzxid), Pzxid: datadir.Zxid(s.Pzxid),
		Ctime: s.Ctime.UTC(), Mtime: s.Mtime.UTC(),
		Version: s.Version, Cversion: s.Cversion, Aversion: s.Aversion,
		DataLength: s.DataLength, NumChildren: s.NumChildren,
	}
	if s.EphemeralOwner != 0 {
		stat.EphemeralOwner = fmt.Sprintf("%#x", uint64(s.EphemeralOwner))
	}
	return Node{Path: path, nodeStat: &stat}
}

// WithData gives null and empty data alike as "".
func (n Node) WithData(data []byte) Node {
	data = append([]byte{}, data...)
	n.Data = &data
	return n
}
