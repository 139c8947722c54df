package main

import (
	"bufio"
	"cmp"

	"github.com/spf13/cobra"

	"github.com/zkd/zkd/cmd/zkd/internal/progress"
	"github.com/zkd/zkd/server/datadir"
)

// offlineTool is what the commands that work on folders share.
type offlineTool struct {
	output
	logDir string

	progress *progress.Line
}

// command completes cmd with --json, and a way to run that shows progress.
func (t *offlineTool) command(cmd *cobra.Command, run func(cmd *cobra.Command, args []string) error) *cobra.Command {
	cmd.Flags().BoolVar(&t.json, "json", false, "print JSON, one object on each line")
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		t.progress = progress.Start(cmd.Context(), cmd.ErrOrStderr())
		defer t.progress.Stop()
		t.out = bufio.NewWriter(t.progress.Above(cmd.OutOrStdout()))
		return cmp.Or(run(cmd, args), t.out.Flush())
	}
	return cmd
}

func (t *offlineTool) logDirFlag(cmd *cobra.Command) {
	folderFlag(cmd, &t.logDir, "log-dir", "the dataLogDir, if it is not the data folder")
}

func (t *offlineTool) folders(dataDir string) datadir.Folder {
	return datadir.Folder{Dir: dataDir, LogDir: t.logDir, Progress: t.progress.Count}
}

func folderFlag(cmd *cobra.Command, value *string, name, usage string) {
	cmd.Flags().StringVar(value, name, "", usage)
	_ = cmd.MarkFlagDirname(name) // fails only for an unknown flag
}

func zxidFlag(cmd *cobra.Command, value *datadir.Zxid, name, usage string) {
	cmd.Flags().Func(name, usage, func(text string) error { return value.UnmarshalText([]byte(text)) })
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.NoFileCompletions)
}

// commandGroup returns a command that fails on a misspelt subcommand, where cobra would print help and succeed.
func commandGroup(use, short string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	group.AddCommand(commands...)
	return group
}
