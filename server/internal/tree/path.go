package tree

import "strings"

const (
	rootPath   = "/"
	systemPath = "/zookeeper"
	quotaPath  = "/zookeeper/quota"

	// ConfigPath is the node that shows the ensemble's membership.
	ConfigPath = "/zookeeper/config"
)

func isSystem(path string) bool {
	return path == rootPath || path == systemPath || path == quotaPath || path == ConfigPath
}

// hasParent is the loose check that create and delete make before they look
// for the parent.
func hasParent(path string) bool {
	return strings.Contains(path, "/") && !strings.Contains(path, "\x00")
}

// ParentOf returns what precedes the last slash.
func ParentOf(path string) string {
	if i := strings.LastIndexByte(path, '/'); i > 0 {
		return path[:i]
	}
	return rootPath
}

// ChildPrefix returns what the paths of all descendants start with.
func ChildPrefix(path string) string { return strings.TrimSuffix(path, "/") + "/" }

// pastDescendants returns the least string above every path that starts with
// prefix, which ends in a slash.
func pastDescendants(prefix string) string { return prefix[:len(prefix)-1] + string('/'+1) }

// ValidPath reports whether a node may have this path.
func ValidPath(path string) bool {
	if !strings.HasPrefix(path, "/") {
		return false
	}
	start := 1
	for i, c := range path {
		switch {
		case c == '/' && i > 0:
			if !validName(path[start:i]) {
				return false
			}
			start = i + 1
		// Invalid UTF-8 decodes as U+FFFD, which the last range covers.
		case c < 0x20, c >= 0x7f && c <= 0x9f, c >= 0xd800 && c <= 0xf8ff, c >= 0xfff0:
			return false
		}
	}
	return path == rootPath || validName(path[start:])
}

func validName(name string) bool { return name != "" && name != "." && name != ".." }
