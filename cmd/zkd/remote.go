package main

import (
	"bufio"
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/zkd/zkd/cmd/zkd/internal/remote"
)

// remoteTool is what the commands that talk to running servers share.
type remoteTool struct {
	output
	remote.Options
}

func (t *remoteTool) register(cmd *cobra.Command) {
	flags := cmd.PersistentFlags()
	flags.BoolVar(&t.json, "json", false, "print JSON, one object on each line")
	flags.DurationVar(&t.Timeout, "timeout", 10*time.Second, "how long to wait for a server")
	flags.BoolVar(&t.TLS, "tls", false, "connect with TLS, as each --tls- flag also does")
	flags.StringVar(&t.CAFile, "tls-ca", "", "PEM `file` of the authorities to trust, in place of the system's")
	flags.StringVar(&t.CertFile, "tls-cert", "", "PEM `file` of a client certificate")
	flags.StringVar(&t.KeyFile, "tls-key", "", "PEM `file` of its key, if that is apart")
	completeWords(cmd, "timeout")
}

// runs returns a RunE that has somewhere to print.
func (t *remoteTool) runs(run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if t.Timeout <= 0 {
			return fmt.Errorf("--timeout is %v: expected more than 0", t.Timeout)
		}
		t.out = bufio.NewWriter(cmd.OutOrStdout())
		return cmp.Or(run(cmd, args), t.out.Flush())
	}
}

// completeWords offers these words for a flag, and no file names.
func completeWords(cmd *cobra.Command, flag string, words ...string) {
	// It fails only for an unknown flag.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}
