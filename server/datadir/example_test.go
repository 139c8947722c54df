package datadir_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/zkd/zkd/server"
	"github.com/zkd/zkd/server/datadir"
)

// A server's folder is backed up, and the backup is checked.
func Example() {
	root, err := os.MkdirTemp("", "datadir")
	check(err)
	defer os.RemoveAll(root)
	live, backup := datadir.Folder{Dir: filepath.Join(root, "live")}, datadir.Folder{Dir: filepath.Join(root, "backup")}
	s, err := server.Start(server.Config{DataDir: live.Dir})
	check(err)
	check(s.WaitServing(context.Background()))
	check(s.Close())

	_, err = datadir.Copy(live, backup)
	check(err)
	verdict, err := backup.Verify()
	check(err)
	fmt.Println(verdict.Standing, verdict.Problems)
	// Output: intact []
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
