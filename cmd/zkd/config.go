package main

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zkd/zkd/cmd/zkd/internal/zoocfg"
)

// jvmFlags joins the two variables in the order of Apache's start script.
func jvmFlags() string { return os.Getenv("SERVER_JVMFLAGS") + " " + os.Getenv("JVMFLAGS") }

func configCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "config zoo.cfg",
		Short: "Check a configuration, and print the settings that serve would use",
		Long: `Check a configuration, and print the settings that serve would use.

It reads all that serve reads, starts nothing, and prints no secret.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			config, err := zoocfg.Load(args[0], jvmFlags())
			for _, warning := range config.Warnings {
				cmd.PrintErrln("warning:", warning)
			}
			if err != nil {
				return err
			}
			_, err = io.WriteString(cmd.OutOrStdout(), describeConfig(config))
			return err
		},
	}
}

// describeConfig returns name=value lines. zkServer.sh reads dataDir and clientAddress.
func describeConfig(config zoocfg.Config) string {
	var text strings.Builder
	line := func(name string, value any) { fmt.Fprintf(&text, "%s=%v\n", name, value) }
	c := config.Server
	line("myid", c.ID)
	for _, m := range c.Members {
		line(fmt.Sprint("server.", m.ID), fmt.Sprintf("host %s, peer port %d, observer %t, clients %q", m.Host, m.PeerPort, m.Observer, m.ClientAddr))
		if m.ID == c.ID {
			c.ClientAddr = cmp.Or(c.ClientAddr, m.ClientAddr)
		}
	}
	line("dataDir", c.DataDir)
	line("dataLogDir", cmp.Or(c.LogDir, c.DataDir))
	line("clientAddress", c.ClientAddr)
	line("secureClientAddress", c.SecureClientAddr)
	line("metricsAddress", config.MetricsAddr)
	line("tickTime", c.TickTime.Milliseconds())
	line("initLimit", c.InitLimit)
	line("syncLimit", c.SyncLimit)
	line("minSessionTimeout", c.MinSessionTimeout.Milliseconds())
	line("maxSessionTimeout", c.MaxSessionTimeout.Milliseconds())
	line("electionGrace", c.ElectionGrace.Milliseconds())
	line("maxClientCnxns", c.MaxConnsPerAddr)
	line("maxCnxns", c.MaxConns)
	line("jute.maxbuffer", c.MaxFrameSize)
	line("4lw.commands.whitelist", fmt.Sprintf("%q", c.FourLetterWords))
	line("extendedTypesEnabled", c.ExtendedTypes)
	line("znode.container.checkIntervalMs", c.ContainerCheckInterval.Milliseconds())
	line("enforceQuota", c.EnforceQuota)
	line("forceSync", !c.NoSync)
	line("autopurge.snapRetainCount", c.SnapshotsKept)
	line("db.autocreate", !c.DisableAutoCreate)
	line("reconfigEnabled", c.Reconfig)
	line("standaloneEnabled", !c.DisableStandalone)
	line("quorumListenOnAllIPs", c.PeerAddr != "")
	line("readonlymode.enabled", c.ReadOnlyMode)
	line("skipACL", c.SkipACL)
	line("superUser", c.SuperDigest != "")
	line("saslUsers", fmt.Sprintf("%q", slices.Sorted(maps.Keys(c.SASLUsers))))
	line("sessionRequireClientSASLAuth", c.RequireSASL)
	line("clientCertificate", subject(c.ClientTLS))
	line("quorumCertificate", subject(c.PeerTLS))
	return text.String()
}

func subject(config *tls.Config) string {
	if config == nil {
		return ""
	}
	return fmt.Sprintf("%q", config.Certificates[0].Leaf.Subject)
}
