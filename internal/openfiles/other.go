//go:build !unix

package node

func descriptorLimit() (most int64, ok bool) { return 0, false }

func descriptors() (open, most int64, ok bool) { return 0, 0, false }
