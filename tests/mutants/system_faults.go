package main

import "slices"

const traced = "tests/durability"

// systemFaults lie where the simulator does not reach.
func systemFaults() []fault { return slices.Concat(diskFaults(), nodeFaults(), linkFaults()) }

// diskFaults are mistakes in the use of the real disk.
func diskFaults() []fault {
	return []fault{
		{"skip fdatasync",
			fails{traced, "TestThreeMembers/together", "leaves too soon"},
			[]edit{{"internal/vfs/sync_linux.go", "unix.Fdatasync(int(f.Fd()))", "error(nil)"}}},
		{"retry a sync that failed with EIO",
			fails{traced, "TestEIOAtTheLog/standalone", "acknowledged after its sync failed"},
			[]edit{{"internal/vfs/sync_linux.go", "unix.EINTR)", "unix.EINTR) && err != unix.EIO"}}},
		{"take an interrupted sync for done",
			fails{traced, "TestAnInterruptedSyncIsMadeAgain", "too soon"},
			[]edit{{"internal/vfs/sync_linux.go", "err == nil", "err == nil || err == unix.EINTR"}}},
		{"skip the folder's sync",
			fails{traced, "TestFirstStart/together", "a reply leaves too soon"},
			[]edit{{"internal/vfs/os_unix.go", "f.Sync(), ", ""}}},
		{"ignore an error from the folder's sync",
			fails{traced, "TestEIOAtTheFolderOfANewSegment", "acknowledged after its folder's sync failed"},
			[]edit{{"internal/vfs/os_unix.go", "return errors.Join(f.Sync(), ", "_ = f.Sync()\nreturn errors.Join("}}},
		{"leave a new folder's name unsynced",
			fails{traced, "TestFirstStart/apart", "a reply leaves too soon"},
			[]edit{{"internal/vfs/os.go", "o.SyncDir(parent)", "error(nil)"}}},
		{"trust the name of an empty folder",
			fails{traced, "TestAStartThatDiedWhileItMadeAFolder", "a reply leaves too soon"},
			[]edit{{"internal/vfs/os.go", "len(entries) == 0", "len(entries) < 0"}}},
		{"free a removed file while its name could come back",
			fails{traced, "TestALargeFileIsFreedOnlyOnceItsNameIsGone", "is freed before"},
			[]edit{{"internal/vfs/remove_linux.go", "err = syncDir(", "_ = ("}}},
		{"keep the old bytes of a file that is created again",
			fails{"internal/vfs", "TestCreateEmptiesAFileThatIsThere", "old bytes outlast Create"},
			[]edit{{"internal/vfs/os.go", "|os.O_TRUNC", ""}}},
		{"let every user read the log",
			fails{"internal/vfs", "TestFilesAndFoldersAreClosedToOthers", "the mode of"},
			[]edit{{"internal/vfs/os.go", "0o640", "0o644"}}},
		{"leave a snapshot's last sync to bbolt",
			fails{traced, "TestStandalone/together", "before its bytes are synced"},
			[]edit{{"snapshot/writer.go", "return errors.Join(w.file.Sync()", "if w.fs.Real() {\nreturn vfs.Release(&w.file)\n}\nreturn errors.Join(w.file.Sync()"}}},
		{"panic on a snapshot's unreadable page",
			fails{traced, "TestAnUnreadablePageOfASnapshotIsAnError", "should not panic"},
			[]edit{{"snapshot/bolt.go", "recover()", "error(nil)"}}},
	}
}

// nodeFaults are mistakes in setting a member up, and in stopping it.
func nodeFaults() []fault {
	return []fault{
		{"drop db.autocreate=false on its way to the member",
			fails{"server", "TestWithoutAutoCreateFoundingTakesEveryVoter", "whether two of three found"},
			[]edit{{"server/server.go", "plan, err :=", "c.DisableAutoCreate = false\nplan, err :="}}},
		{"drop dataLogDir on its way to the member",
			fails{"server", "TestTheLogLiesInItsOwnFolder", "in the wrong folder"},
			[]edit{{"server/internal/node/wiring.go", "c.LogDir,", `"",`}}},
		{"mark the tail committed at a clean stop",
			fails{"server/internal/member", "TestACleanStopLeavesItsTailUncommitted", "not the commit point"},
			[]edit{{"server/internal/member/stop.go", "Quorum.Committed", "Quorum.Last"}}},
		{"publish a half-written snapshot at a stop",
			fails{"server/internal/member", "TestAStopDropsAHalfWrittenSnapshot", "is left as a snapshot"},
			[]edit{{"server/internal/member/disk.go", "false, ErrStopped", "false, nil"}}},
		{"freeze at Fail without ending",
			fails{"server/internal/member", "TestAFailedReplicaEndsTheMember", "outlives its failure"},
			[]edit{{"server/internal/member/effects.go", "m.stopLocked(e.Err, false)", "m.paused = true"}}},
		{"go on after a snapshot could not be written",
			fails{"server/internal/member", "TestAFailedSnapshotEndsTheMember", "goes on with a failing disk"},
			[]edit{{"server/internal/member/disk.go", "m.diskFailed(fmt.Errorf(", "_ = (fmt.Errorf("}}},
		{"overlook a disk error during a clean stop",
			fails{"server/internal/member", "TestADiskErrorDuringACleanStopIsReported", "passes for a clean one"},
			[]edit{{"server/internal/member/stop.go", "m.graceful && cause != nil", "false"}}},
	}
}

// linkFaults are mistakes in the sockets and the links between members.
func linkFaults() []fault {
	return []fault{
		{"announce a new link before the old one's LinkDown",
			fails{"server/internal/peer", "TestANewLinkWaitsUntilTheOldOneIsDown", "overlaps the old link"},
			[]edit{{"server/internal/peer/mesh.go", "<-old.done", ""}}},
		{"keep what was sent in a link's backlog",
			fails{"server/internal/peer", "TestWhatIsSentLeavesTheBacklog", "keeps up is dropped"},
			[]edit{{"server/internal/peer/link.go", "l.backlog.Add(-int64(out.size))", ""}}},
		{"take a stream's failure for its end",
			fails{"server/internal/peer", "TestAFailedStreamTakesAllAfterItWithIt", "past a gap"},
			[]edit{{"server/internal/peer/frame.go", "errors.Is(err, io.EOF)", "err != nil"}}},
		{"forget the streams behind a failed write",
			fails{"server/internal/peer", "TestAFailedStreamTakesAllAfterItWithIt", "never closed"},
			[]edit{{"server/internal/peer/link.go", "closeStreams(batch[i+1:])", ""}}},
		{"wait for ever for the answer to a hello",
			fails{"server/internal/peer", "TestADialThatGetsNoAnswerIsMadeAgain", "never ends"},
			[]edit{{"server/internal/peer/dial.go", "WithTimeout(ctx, m.config.Timeout)", "WithCancel(ctx)"}}},
		{"keep a link whose certificate no longer names its member",
			fails{"server/internal/peer", "TestACertificateIsCheckedAgainWhenItsMemberMoves", "still speaks"},
			[]edit{{"server/internal/peer/mesh.go", "r.link.fail(wrongCertificate.err())", ""}}},
		{"drop the bytes that come with a read's error",
			fails{"server/internal/netio", "TestBytesComeBeforeTheErrorThatCameWithThem", "never parsed"},
			[]edit{{"server/internal/netio/buffer.go", "n > 0", "err == nil"}}},
	}
}
