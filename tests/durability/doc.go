// Package durability checks the real binary at its system calls. It runs zkd
// under strace, works out from the calls what a power cut would have left at
// each moment, and compares that with what the members told clients and peers.
//
// The tests that need strace have the build tag durability. Those of the
// checker itself use made-up traces, and need nothing.
package durability
