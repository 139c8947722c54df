package tree

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A quota on P is two nodes under quotaPath+P. Clients write the limits, and
// the server keeps the usage up to date without touching that node's versions.
const (
	limitsName = "/zookeeper_limits"
	statsName  = "/zookeeper_stats"

	countKey, countHardKey = "count", "countHardLimit"
	bytesKey, bytesHardKey = "bytes", "byteHardLimit"
)

// usage is the size of a subtree, or a change in it.
type usage struct{ count, bytes int64 }

// quotaText is the data of a limits or a stats node.
type quotaText map[string]int64

// parseQuota skips whatever is not key=number, since any client can write it.
func parseQuota(text string) quotaText {
	q := quotaText{}
	for field := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == ',' || c == ';' }) {
		key, value, _ := strings.Cut(field, "=")
		if n, err := strconv.ParseInt(strings.TrimRight(value, "="), 10, 64); err == nil {
			q[key] = n
		}
	}
	return q
}

func (q quotaText) get(key string) int64 {
	if n, ok := q[key]; ok {
		return n
	}
	return -1
}

// String gives Apache's form, in which a stray "=" sets further keys apart.
func (q quotaText) String() string {
	text := countKey + "=" + strconv.FormatInt(q.get(countKey), 10) + "," + bytesKey + "=" + strconv.FormatInt(q.get(bytesKey), 10)
	var further strings.Builder
	for _, key := range slices.Sorted(maps.Keys(q)) {
		if key != countKey && key != bytesKey {
			further.WriteString(";" + key + "=" + strconv.FormatInt(q[key], 10))
		}
	}
	if further.Len() > 0 {
		text += "=" + further.String()
	}
	return text
}

func (u usage) String() string { return quotaText{countKey: u.count, bytesKey: u.bytes}.String() }

// addedTo returns the text of a stats node after a change of u.
func (u usage) addedTo(stats string) string {
	q := parseQuota(stats)
	q[countKey], q[bytesKey] = q.get(countKey)+u.count, q.get(bytesKey)+u.bytes
	return q.String()
}

// exceeds reports whether a change of u passes a hard limit.
func (u usage) exceeds(limitsText, statsText string) bool {
	limits, stats := parseQuota(limitsText), parseQuota(statsText)
	passes := func(change int64, key, hardKey string) bool {
		return change != 0 && limits.get(hardKey) >= 0 && stats.get(key)+change > limits.get(hardKey)
	}
	return passes(u.count, countKey, countHardKey) || passes(u.bytes, bytesKey, bytesHardKey)
}

func isQuotaNode(path string) bool { return strings.HasPrefix(path, quotaPath+"/") }

func holdsQuotaText(path string) bool {
	return isQuotaNode(path) && (strings.HasSuffix(path, limitsName) || strings.HasSuffix(path, statsName))
}

// statsOwner returns the path whose usage the node at path holds, if any.
func statsOwner(path string) (string, bool) {
	if !isQuotaNode(path) || !strings.HasSuffix(path, statsName) {
		return "", false
	}
	return ParentOf(path[len(quotaPath):]), true
}

// governingQuota returns the folder of the innermost quota that covers path,
// or "". The folders mirror the tree, so the search ends at the first gap.
func governingQuota(path string, exists func(path string) bool) string {
	mirror, found := quotaPath+path, ""
	for end := len(quotaPath) + 2; end <= len(mirror); end++ {
		if end < len(mirror) && mirror[end] != '/' {
			continue
		}
		if !exists(mirror[:end]) {
			break
		}
		if exists(mirror[:end] + limitsName) {
			found = mirror[:end]
		}
	}
	return found
}

// charge books a change at path to the quota that covers it.
func (t *Tree) charge(path string, change usage) {
	if change == (usage{}) || t.nodes.Value(t.nodes.Find(quotaPath)).children == 0 {
		return
	}
	folder := governingQuota(path, t.Has)
	if stats, ok := t.Lookup(folder + statsName); folder != "" && ok {
		t.writeUsage(&stats, change.addedTo(string(stats.data)))
	}
}

func (t *Tree) writeUsage(stats *Node, text string) {
	next := stats.body
	next.setData([]byte(text))
	t.update(stats, &next)
}

// measure counts the node at path and all below it.
func (t *Tree) measure(path string) usage {
	top, ok := t.Lookup(path)
	if !ok {
		return usage{}
	}
	total := usage{1, int64(len(top.data))}
	for r := range t.descendants(path) {
		total.count++
		total.bytes += int64(len(t.nodes.Data(r)))
	}
	return total
}

// RecountQuotas measures every quota's usage afresh, as Apache does whenever
// it loads a snapshot. It is for a tree from a [Builder], before any member has it.
func (t *Tree) RecountQuotas() {
	for r := range t.descendants(quotaPath) {
		n := t.nodeAt(r)
		if owner, ok := statsOwner(n.path); ok && t.Has(ParentOf(n.path)+limitsName) {
			t.writeUsage(&n, t.measure(owner).String())
		}
	}
}
