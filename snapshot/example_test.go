package snapshot_test

import (
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/zkd/zkd/snapshot"
)

var zxid = snapshot.MakeZxid(1, 7)

// One block is found without loading the others.
func Example() {
	dir, err := os.MkdirTemp("", "snapshot")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if err := errors.Join(write(dir, "a", "m", "t"), find(dir, "pear")); err != nil {
		fmt.Println(err)
	}
	// Output: pear is among the words from m
}

func write(dir string, keys ...string) error {
	w, err := snapshot.Create(nil, dir, snapshot.Header{Zxid: zxid})
	if err != nil {
		return err
	}
	for _, key := range keys {
		if err := w.Add(snapshot.Block{Key: []byte(key), Data: []byte("the words from " + key)}); err != nil {
			return errors.Join(err, w.Abort())
		}
	}
	_, err = w.Commit()
	return err
}

func find(dir, word string) error {
	r, err := snapshot.Open(nil, dir, zxid)
	var damage *snapshot.DamageError
	switch {
	case errors.As(err, &damage):
		return fmt.Errorf("use an older snapshot than %s: %w", damage.File, err)
	case errors.Is(err, snapshot.ErrNewer):
		return fmt.Errorf("upgrade this program: %w", err)
	case err != nil:
		return err
	}
	block, found, err := r.Find([]byte(word))
	if found {
		fmt.Printf("%s is among %s\n", word, block.Data)
	}
	return errors.Join(err, r.Close())
}
