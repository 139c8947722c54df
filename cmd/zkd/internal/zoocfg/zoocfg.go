// Package zoocfg turns Apache ZooKeeper's configuration into a [server.Config]:
// zoo.cfg, myid, -D flags, and the JAAS file and key stores that they name.
//
// Each part of the package takes the keys it knows from a loader. What is left
// at the end is unused, and gets a warning or, if it guards something, an error.
package zoocfg

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net"
	"strconv"
	"time"

	"github.com/zkd/zkd/server"
)

// Config is what a zoo.cfg asks for.
type Config struct {
	Server server.Config
	// MetricsAddr is the host:port for Prometheus to scrape, or empty.
	MetricsAddr string
	// Warnings are for the operator. None holds a secret.
	Warnings []string
}

// Load reads the zoo.cfg at path. jvmFlags is a JVM's command line, whose -D
// flags supply the keys that the file leaves out. The error lists every fault.
func Load(path, jvmFlags string) (Config, error) {
	file, err := readProperties(path)
	if err != nil {
		return Config{}, err
	}
	return load(path, file, jvmFlags)
}

// Standalone is Load for a server on 127.0.0.1 that has no zoo.cfg.
func Standalone(dataDir string, port int, jvmFlags string) (Config, error) {
	const origin = "command line"
	return load(origin, []setting{
		{key: "dataDir", value: dataDir, origin: origin},
		{key: "clientPort", value: strconv.Itoa(port), origin: origin},
		{key: "clientPortAddress", value: "127.0.0.1", origin: origin},
		{key: "secureClientPortAddress", value: "127.0.0.1", origin: origin},
		{key: "4lw.commands.whitelist", value: "*", origin: origin},
	}, jvmFlags)
}

func load(name string, file []setting, jvmFlags string) (Config, error) {
	l := newLoader(name, parseFlags(jvmFlags), file)
	var c server.Config
	l.storage(&c)
	l.timing(&c)
	l.limits(&c)
	l.ensemble(&c)
	l.clientAddrs(&c)
	l.authentication(&c)
	l.encryption(&c)
	metricsAddr := l.metricsAddr()
	l.leftovers()
	if len(l.faults) == 0 {
		if err := c.Validate(); err != nil {
			l.faults = append(l.faults, fmt.Errorf("%s: %w", name, err))
		}
	}
	if len(l.faults) > 0 {
		// The warnings come along, since a misspelt key often explains a missing one.
		return Config{Warnings: l.warnings}, errors.Join(l.faults...)
	}
	return Config{Server: c, MetricsAddr: metricsAddr, Warnings: l.warnings}, nil
}

func (l *loader) storage(c *server.Config) {
	if l.text("dataDir") == "" {
		l.fail("dataDir", "expected the folder to keep data in")
	}
	c.DataDir, c.LogDir = l.path("dataDir"), l.path("dataLogDir")
	if !l.boolean("datadir.autocreate", true) {
		l.requireFolder("dataDir")
		l.requireFolder("dataLogDir")
	}
	c.DisableAutoCreate = !l.boolean("db.autocreate", true)
	c.SnapshotsKept = max(3, l.number("autopurge.snapRetainCount", 3, 0, math.MaxInt32))
	if c.NoSync = l.waived("forceSync", "no", "yes", "true"); c.NoSync {
		l.warn("forceSync", "no gives up durability: a power cut can lose acknowledged writes")
	}
}

func (l *loader) timing(c *server.Config) {
	const maxTicks = 1_000_000
	c.TickTime = l.milliseconds("tickTime", 3*time.Second, time.Hour)
	c.InitLimit = l.number("initLimit", 10, 1, maxTicks)
	c.SyncLimit = l.number("syncLimit", 5, 1, maxTicks)
	c.MinSessionTimeout = l.sessionTimeout("minSessionTimeout", 2*c.TickTime)
	c.MaxSessionTimeout = l.sessionTimeout("maxSessionTimeout", 20*c.TickTime)
	switch low, high := c.MinSessionTimeout.Milliseconds(), c.MaxSessionTimeout.Milliseconds(); {
	case low <= high:
	case l.text("minSessionTimeout") != "":
		l.expected("minSessionTimeout", fmt.Sprintf("at most maxSessionTimeout, which is %d", high))
	default:
		l.expected("maxSessionTimeout", fmt.Sprintf("at least minSessionTimeout, which is %d", low))
	}
	c.ElectionGrace = time.Duration(l.number("electionGrace", 2000, 0, math.MaxInt32)) * time.Millisecond
	c.ContainerCheckInterval = l.milliseconds("znode.container.checkIntervalMs", time.Minute, longestInterval)
}

func (l *loader) sessionTimeout(key string, fallback time.Duration) time.Duration {
	if l.text(key) == "-1" {
		return fallback
	}
	return l.milliseconds(key, fallback, longestInterval)
}

func (l *loader) limits(c *server.Config) {
	const largestFrame = 64 << 20
	c.MaxConnsPerAddr = l.number("maxClientCnxns", 60, 0, math.MaxInt32)
	c.MaxConns = l.number("maxCnxns", 0, 0, math.MaxInt32)
	// People set this to a huge number to mean "no limit".
	if c.MaxFrameSize = l.number("jute.maxbuffer", 1<<20-1, 64, math.MaxInt32); c.MaxFrameSize > largestFrame {
		l.warn("jute.maxbuffer", "lowered to %d, the largest request that zkd takes", largestFrame)
		c.MaxFrameSize = largestFrame
	}
	c.ExtendedTypes = l.boolean("extendedTypesEnabled", false)
	c.EnforceQuota = l.boolean("enforceQuota", false)
	c.ReadOnlyMode = l.boolean("readonlymode.enabled", false)
	c.FourLetterWords = l.list("4lw.commands.whitelist")
	for _, word := range c.FourLetterWords {
		if word != "*" && len(word) != 4 {
			l.warn("4lw.commands.whitelist", "%q allows nothing: expected four-letter words with commas between them, or *", word)
		}
	}
}

func (l *loader) metricsAddr() string {
	const classKey = "metricsProvider.className"
	switch l.text(classKey) {
	case "org.apache.zookeeper.metrics.prometheus.PrometheusMetricsProvider":
		host := cmp.Or(l.host("metricsProvider.httpHost"), everyHost)
		return net.JoinHostPort(host, strconv.Itoa(l.number("metricsProvider.httpPort", 7000, 0, math.MaxUint16)))
	case "", "org.apache.zookeeper.metrics.impl.DefaultMetricsProvider", "org.apache.zookeeper.metrics.impl.NullMetricsProvider":
	default:
		l.warn(classKey, "ignored: zkd knows only PrometheusMetricsProvider")
	}
	return ""
}
