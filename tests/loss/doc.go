// Package loss tells stories of one bad disk or one operator's slip, through
// package server on real folders, and requires that no acknowledged write is lost.
//
// Each runs in a [testing/synctest] bubble over pipes. Time passes there only
// once every member has nothing left to do, so a busy machine causes no election,
// and a member that does not serve within a minute is refusing and not just slow.
package loss
