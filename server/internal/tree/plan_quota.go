package tree

import "strings"

// The planner foresees the bookkeeping that Apply will do, so that a hard
// limit holds however many proposals are outstanding.

// quotaOver returns the folder of the quota to enforce on a change, or "".
func (p *Planner) quotaOver(path string, change usage) string {
	if !p.rules.EnforceQuota || change == (usage{}) || p.future.node(quotaPath).children == 0 {
		return ""
	}
	folder := governingQuota(path, func(path string) bool { return p.future.node(path).exists })
	if folder == "" || !p.future.node(folder+statsName).exists {
		return ""
	}
	return folder
}

// overQuota judges each part of a multi by the usage before the multi.
func (p *Planner) overQuota(path string, change usage) bool {
	folder := p.quotaOver(path, change)
	if folder == "" {
		return false
	}
	stats, charged := p.usageBefore[folder]
	if !charged {
		stats = p.future.node(folder + statsName).text
	}
	return change.exceeds(p.future.node(folder+limitsName).text, stats)
}

func (p *Planner) charge(path string, change usage) {
	folder := p.quotaOver(path, change)
	if folder == "" {
		return
	}
	stats := p.future.node(folder + statsName).text
	if _, charged := p.usageBefore[folder]; !charged {
		p.usageBefore[folder] = stats
	}
	p.writeUsage(folder+statsName, change.addedTo(stats))
}

// startCounting fills in the node just created at path, if it is a stats node.
func (p *Planner) startCounting(path string) {
	top, isStats := statsOwner(path)
	if !isStats || !p.rules.EnforceQuota {
		return
	}
	total, prefix := p.future.tree.measure(top), ChildPrefix(top)
	for changed := range p.future.changing {
		if changed != top && !strings.HasPrefix(changed, prefix) {
			continue
		}
		if n, ok := p.future.tree.Lookup(changed); ok {
			total = usage{total.count - 1, total.bytes - int64(len(n.data))}
		}
		if d := p.future.node(changed); d.exists {
			total = usage{total.count + 1, total.bytes + int64(d.size)}
		}
	}
	p.writeUsage(path, total.String())
}

func (p *Planner) writeUsage(path, text string) {
	d := p.future.node(path)
	d.text, d.size = text, int32(len(text))
	p.put(path, d)
}
