package loss

import (
	"bytes"
	"crypto/sha256"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func glob(t *testing.T, dir, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, pattern))
	require.NoError(t, err)
	require.NotEmpty(t, paths, "%s in %s", pattern, dir)
	return paths
}

func remove(t *testing.T, paths ...string) {
	t.Helper()
	for _, path := range paths {
		require.NoError(t, os.RemoveAll(path))
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

func copyOf(t *testing.T, dir string) string {
	t.Helper()
	copied := t.TempDir()
	require.NoError(t, os.CopyFS(copied, os.DirFS(dir)))
	return copied
}

// fingerprint returns a hash for each file in the folders.
func fingerprint(t *testing.T, dirs ...string) map[string][sha256.Size]byte {
	t.Helper()
	sums := map[string][sha256.Size]byte{}
	for _, dir := range dirs {
		for _, path := range glob(t, dir, "*") {
			sums[path] = sha256.Sum256(read(t, path))
		}
	}
	return sums
}

func (m *member) folders() []string { return []string{m.config.DataDir, m.config.LogDir} }

func (m *member) wipe() {
	stop(m)
	remove(m.t, m.folders()...)
}

// crash leaves the member on folders that no clean stop has touched.
func (m *member) crash() {
	m.config.DataDir, m.config.LogDir = copyOf(m.t, m.config.DataDir), copyOf(m.t, m.config.LogDir)
	stop(m)
}

func (m *member) initialize() {
	require.NoError(m.t, os.MkdirAll(m.config.DataDir, 0o700))
	require.NoError(m.t, os.WriteFile(filepath.Join(m.config.DataDir, "initialize"), nil, 0o600))
}

func (m *member) newestSegment() string {
	segments := glob(m.t, m.config.LogDir, "log.*")
	return segments[len(segments)-1]
}

// editLog replaces the newest segment by what edit makes of it, given where text last occurs.
func (m *member) editLog(text string, edit func(data []byte, at int) []byte) {
	path := m.newestSegment()
	data := read(m.t, path)
	at := bytes.LastIndex(data, []byte(text))
	require.Positive(m.t, at, "%s in %s", text, path)
	require.NoError(m.t, os.WriteFile(path, edit(data, at), 0o600))
}
