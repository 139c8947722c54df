package parent

import "os"

// AfterExit calls f once the parent process has ended.
func AfterExit(f func()) error {
	parent, err := os.FindProcess(os.Getppid())
	if err != nil {
		return err
	}
	go func() {
		_, _ = parent.Wait() // Windows lets any process wait for another
		f()
	}()
	return nil
}
