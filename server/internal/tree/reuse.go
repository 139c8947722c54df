package tree

// emptied returns s with no items, for the next txn to fill. It zeroes them, or each one past
// the end would pin a path or a request of its own. A slice that a large txn made is let go.
func emptied[T any](s []T) []T {
	const keptItems = 1024
	if cap(s) > keptItems {
		return nil
	}
	clear(s)
	return s[:0]
}
