//go:build compat

package devtools

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
)

// browser is headless Chromium, driven by plain WebDriver so that the module needs no library for it.
type browser struct {
	t   *testing.T
	url string
}

type object = map[string]any

func startBrowser(t *testing.T) *browser {
	flags := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--window-size=1280,900", "--user-data-dir=" + t.TempDir(),
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // Chromium will not start as root otherwise
	}
	chromium, port := procs.Require(t, "chromium", "chromium"), procs.Port(t)
	driver := exec.Command(procs.Require(t, "chromedriver", "chromium-driver"), fmt.Sprint("--port=", port))
	procs.Launch(t, "chromedriver", driver).WaitOutput("started successfully")
	b := &browser{t, fmt.Sprintf("http://127.0.0.1:%d/session", port)}
	b.url += "/" + send[struct{ SessionID string }](b, http.MethodPost, "", object{"capabilities": object{"alwaysMatch": object{
		"goog:chromeOptions": object{"binary": chromium, "args": flags},
		"goog:loggingPrefs":  object{"browser": "WARNING"},
		"timeouts":           object{"implicit": procs.Patience.Milliseconds()},
	}}}).SessionID
	t.Cleanup(func() { send[json.RawMessage](b, http.MethodDelete, "", object{}) })
	return b
}

func send[T any](b *browser, method, path string, body object) T {
	b.t.Helper()
	data, err := json.Marshal(body)
	require.NoError(b.t, err)
	request, err := http.NewRequest(method, b.url+path, bytes.NewReader(data))
	require.NoError(b.t, err)
	response, err := (&http.Client{Timeout: 2 * procs.Patience}).Do(request)
	require.NoError(b.t, err)
	defer response.Body.Close()
	data, err = io.ReadAll(response.Body)
	require.NoError(b.t, err)
	require.Equal(b.t, http.StatusOK, response.StatusCode, "%s %v: %.400s", path, body, data)
	var answer struct{ Value T }
	require.NoError(b.t, json.Unmarshal(data, &answer))
	return answer.Value
}

func (b *browser) post(path string, body object) {
	b.t.Helper()
	send[json.RawMessage](b, http.MethodPost, path, body)
}

// await returns the address of the first element that fits, once there is one.
func (b *browser) await(selector string) string {
	b.t.Helper()
	found := send[map[string]string](b, http.MethodPost, "/element", object{"using": "css selector", "value": selector})
	return "/element/" + found["element-6066-11e4-a52e-4f735466cecf"] // the key is the standard's
}

func (b *browser) click(selector string) {
	b.t.Helper()
	b.post(b.await(selector)+"/click", object{})
}

// awaitText returns once the element shows the text.
func (b *browser) awaitText(selector, text string) {
	b.t.Helper()
	procs.Until(b.t, fmt.Sprintf("%s to show %q", selector, text), func() bool {
		return evaluate[bool](b, "document.querySelector(arguments[0])?.innerText.includes(arguments[1])", selector, text)
	})
}

func evaluate[T any](b *browser, expression string, args ...string) T {
	b.t.Helper()
	return send[T](b, http.MethodPost, "/execute/sync", object{"script": "return " + expression, "args": append([]string{}, args...)})
}

// complaints returns the console's warnings and errors, refused and failed loads among them.
func (b *browser) complaints() []struct{ Message string } {
	return send[[]struct{ Message string }](b, http.MethodPost, "/se/log", object{"type": "browser"})
}
