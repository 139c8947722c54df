package quorum

// This file keeps writes from coming faster than links and disks can take them. Each
// limit is a share or a multiple of [Config].FlightBytes.

// allowanceBytes is how much of a follower's notes may be on their way. It is small, since
// its acks and its clients' signs of life travel behind them.
func (c *Config) allowanceBytes() int { return max(c.FlightBytes/8, 1) }

// backlogBytes is how much may wait for a follower's disk.
func (c *Config) backlogBytes() int { return 8 * c.FlightBytes }

// lagBytes is how far a voter may fall behind the quorum before writes wait for it.
func (c *Config) lagBytes() int { return 16 * c.FlightBytes }

// HasRoom reports whether a leader should propose more, or a follower [Node.Tell] its leader
// more. Neither call ever refuses, so that what is urgent can go ahead. A caller that holds back
// the rest while there is no room keeps every queue short. Ask again once [Node.Next] returns nil.
func (n *Node) HasRoom() bool {
	if f := n.follower; f != nil {
		return f.told < f.allowance || f.allowance == 0 // the first release sets none
	}
	return n.leader != nil && n.leader.hasRoom()
}

// Listening reports whether the caller should read from its links. It should not while too much
// waits for the disk. A leader always listens: it holds back writes instead.
func (n *Node) Listening() bool {
	return n.leader != nil || !n.disk.busy || n.disk.backlog <= n.cfg.backlogBytes()
}

// hasRoom goes by the quorum (W1), and by any voter that would otherwise be left behind (W3).
func (l *leader) hasRoom() bool {
	for _, f := range l.learners {
		if f.lag.bytes >= max(l.cfg.lagBytes(), f.lag.ceiling) && l.waitsFor(f) {
			return false
		}
	}
	return l.uncommitted.bytes < l.cfg.FlightBytes
}

// waitsFor reports whether a learner is worth slowing down for. One that has stopped, crawls or is
// still in its sync would all but stop the others, which do not need it. (W3)
func (l *leader) waitsFor(f *learner) bool { return f.lag.credit > 0 && l.isVoter(f.id) }

// allow renews a learner's allowance if half of it is used and there is room, and reports
// whether it did. (W2)
func (l *leader) allow(f *learner) bool {
	share := int64(l.cfg.allowanceBytes())
	if f.allowance-f.told > share/2 || !l.hasRoom() {
		return false
	}
	f.allowance = f.told + share
	return true
}

// ledger counts the bytes of entries until some later zxid settles them.
type ledger struct {
	runs  []run
	bytes int
}

type run struct {
	last  Zxid
	bytes int
}

func (g *ledger) add(last Zxid, bytes int) {
	g.runs = append(g.runs, run{last, bytes})
	g.bytes += bytes
}

// settle strikes out the runs that end at or before z, and returns their bytes.
func (g *ledger) settle(z Zxid) (bytes int) {
	count := 0
	for ; count < len(g.runs) && g.runs[count].last <= z; count++ {
		bytes += g.runs[count].bytes
	}
	if g.bytes -= bytes; count < len(g.runs) {
		g.runs = g.runs[count:]
	} else {
		g.runs = g.runs[:0]
	}
	return bytes
}

// lag is what a learner has been sent and has not acknowledged.
type lag struct {
	ledger
	// It is waited for until a heartbeat has passed without its acknowledging allowanceBytes more.
	stride, credit int
	// ceiling is above lagBytes if it fell further behind while nobody waited. Writes then go on
	// at half its speed, where they would otherwise stop until it had made up the difference.
	ceiling int
}

func (g *lag) sent(last Zxid, bytes int) {
	if g.add(last, bytes); g.credit == 0 {
		g.ceiling = g.bytes
	}
}

func (g *lag) acked(z Zxid, cfg *Config) {
	bytes := g.settle(z)
	g.ceiling = max(g.ceiling-bytes/2, 0)
	if g.stride += bytes; g.stride >= cfg.allowanceBytes() {
		g.stride, g.credit = 0, cfg.HeartbeatTicks
	}
}

func (g *lag) tick() { g.credit = max(g.credit-1, 0) }
