package main

import (
	"bufio"
	"errors"

	"github.com/spf13/cobra"

	"github.com/zkd/zkd/internal/backup"
	"github.com/zkd/zkd/internal/store"
	"github.com/zkd/zkd/server/datadir"
)

// offlineTool is what the commands that work on folders share.
type offlineTool struct {
	output
	logDir string

	disk *meteredDisk
}

// command completes cmd with --json, and a way to run that shows progress.
func (t *offlineTool) command(cmd *cobra.Command, run func(cmd *cobra.Command, args []string) error) *cobra.Command {
	cmd.Flags().BoolVar(&t.json, "json", false, "print JSON, one object on each line")
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = completeFolders
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		t.disk = newMeteredDisk(cmd.Context(), cmd.ErrOrStderr())
		defer t.disk.stop()
		t.out = bufio.NewWriter(t.disk.above(cmd.OutOrStdout()))
		err := run(cmd, args)
		if flushErr := t.out.Flush(); err == nil {
			err = flushErr
		}
		return err
	}
	return cmd
}

func (t *offlineTool) logDirFlag(cmd *cobra.Command) {
	folderFlag(cmd, &t.logDir, "log-dir", "the dataLogDir, if it is not the data folder")
}

func (t *offlineTool) folders(dataDir string) store.Options {
	return store.Options{FS: t.disk, DataDir: dataDir, LogDir: t.logDir}
}

func completeFolders(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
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

var errEmptyFolderName = errors.New("a folder's name is empty")

// folderArgs also refuses "", which an unset shell variable gives and which would mean ".",
// and a folder that a tool has left unfinished.
func folderArgs(count cobra.PositionalArgs) cobra.PositionalArgs {
	return cobra.MatchAll(count, func(_ *cobra.Command, args []string) error {
		if args[0] == "" {
			return errEmptyFolderName
		}
		return backup.RefuseUnfinished(store.Options{DataDir: args[0]})
	})
}
