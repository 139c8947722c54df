package txnlog_test

import (
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/zkd/zkd/txnlog"
)

// A log is opened by scanning it, so each run prints what the ones before it wrote.
func Example() {
	dir, err := os.MkdirTemp("", "txnlog")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	for _, text := range []string{"first", "second", "third"} {
		if err := replayAndAppend(dir, text); err != nil {
			fmt.Println(err)
		}
	}
	// Output:
	// 1:1 first
	// 1:1 first
	// 1:2 second
}

func replayAndAppend(dir, text string) error {
	survey, err := txnlog.Scan(txnlog.Options{Dir: dir}, 0, func(e txnlog.Entry) error {
		fmt.Printf("%v %s\n", e.Zxid, e.Data)
		return nil
	})
	if errors.Is(err, txnlog.ErrNewer) {
		return fmt.Errorf("upgrade this program: %w", err)
	} else if err != nil {
		return err
	}
	if survey.Damage != nil {
		return survey.Damage
	}
	l, err := survey.Open()
	if err != nil {
		return err
	}
	next := txnlog.Entry{Zxid: txnlog.MakeZxid(1, l.Last().Counter()+1), Prev: l.Last(), Data: []byte(text)}
	return errors.Join(l.Write([]txnlog.Entry{next}, 0), l.Sync(), l.Close())
}
