package zktest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zkd/zkd/internal/wire"
)

// describe puts a request in words for the timeline. All that a user wrote is quoted.
func (r *Request) describe() string {
	switch {
	case r.Op == OpConnect:
		return fmt.Sprintf("connect to member %d", r.Member)
	case r.Op == OpEvent:
		return fmt.Sprintf("event: %s %s", r.Event, quotePath(r.Paths[0]))
	case r.Parts != nil:
		return fmt.Sprintf("%s %s", r.Op, listSome(r.Parts, 4, Part.describe))
	case r.Paths != nil:
		return Part{r.Op, r.Paths[0], r.Args}.describe()
	case r.Op == "":
		return "a malformed request"
	}
	return string(r.Op)
}

func (p Part) describe() string {
	text := string(p.Op) + " " + quotePath(p.Path)
	if len(p.Data) > 0 {
		text += " data " + quoteData(p.Data)
	}
	if p.Op.isConditional() && p.Version != wire.AnyVersion {
		text += fmt.Sprint(" if version ", p.Version)
	}
	if mode := wire.CreateMode(p.Flags); mode.Known() {
		text += [...]string{"", " ephemeral", " sequential", " ephemeral sequential", " container", " TTL", " TTL sequential"}[mode]
	}
	if p.Watch {
		text += " with a watch"
	}
	return text
}

func (op Op) isConditional() bool {
	return op == OpDelete || op == OpSetData || op == OpSetACL || op == OpCheck
}

func describeWelcome(asked, granted int64, timeout time.Duration) string {
	if asked == granted {
		return "the session goes on"
	}
	return fmt.Sprintf("new session %#x, timeout %v", uint64(granted), timeout)
}

func describeReply(op Op, reply wire.Reply) string {
	if reply.Code != wire.OK {
		return reply.Code.String()
	}
	body := wire.NewReader(reply.Body)
	switch op {
	case OpCreate:
		return quotePath(body.String())
	case OpGetData:
		return fmt.Sprintf("%s, version %d", quoteData(body.Buffer()), body.Stat().Version)
	case OpExists, OpSetData:
		return fmt.Sprint("version ", body.Stat().Version)
	case OpGetChildren:
		names := body.Strings()
		slices.Sort(names)
		return listSome(names, 4, quotePath)
	case OpMulti:
		// A multi that failed has only codes. The first that is not OK is the cause.
		for part, more := body.NextPart(); more && part == wire.OpError; part, more = body.NextPart() {
			if code := wire.Code(body.Int32()); code != wire.OK {
				return code.String()
			}
		}
	default:
	}
	return "OK"
}

func listSome[T any](items []T, most int, describe func(T) string) string {
	var texts []string
	for _, item := range items[:min(len(items), most)] {
		texts = append(texts, describe(item))
	}
	if len(items) > most {
		texts = append(texts, fmt.Sprintf("and %d more", len(items)-most))
	}
	return "[" + strings.Join(texts, ", ") + "]"
}

func quotePath(path string) string { return quoteSome(path, 200) }
func quoteData(data []byte) string { return quoteSome(data, 40) }

func quoteSome[T string | []byte](text T, most int) string {
	if len(text) <= most {
		return strconv.Quote(string(text))
	}
	return fmt.Sprintf("%q… (%d bytes)", text[:most], len(text))
}
