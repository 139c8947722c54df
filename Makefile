GO ?= go
GOLANGCI_LINT ?= $(firstword $(shell command -v golangci-lint) $(shell $(GO) env GOPATH)/bin/golangci-lint)
# The race detector needs cgo, and cgo needs a C compiler.
RACE ?= $(shell test "$$($(GO) env CGO_ENABLED)" = 1 && command -v $$($(GO) env CC) >/dev/null && echo -race)

SEEDS ?= 1000
START ?= 1
FUZZTIME ?= 10s
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

.PHONY: build dist lint api test compat torture soak sim durability mutants fuzz bench

# bin/zkd, and beside it the stand-in for Apache's start script.
build:
	CGO_ENABLED=0 $(GO) build -trimpath -o bin/zkd ./cmd/zkd
	cp cmd/zkd/zkServer.sh bin/

# An archive for each platform, and SHA256SUMS, in dist/.
dist:
	GO=$(GO) cmd/zkd/dist.sh dist $(PLATFORMS)

lint:
	@unformatted=$$(gofmt -l .) && test -z "$$unformatted" || { echo "run gofmt -w on: $$unformatted"; exit 1; }
	$(GO) vet -tags compat,durability,soak ./...
	$(GOLANGCI_LINT) run ./...

# Fails if the exported API differs from its record. RECORD=1 takes in additions.
api:
	GO=$(GO) tests/api/check.sh $(if $(RECORD),record)

test:
	$(GO) test $(RACE) ./...

# Needs Apache ZooKeeper and its clients: .ci/run lists the packages.
compat:
	$(GO) test -tags compat -count=1 -timeout 15m -parallel 4 ./tests/compat/... ./server/internal/apache/migrate ./client/internal/onapache

# Real processes under kill -9, SIGSTOP and partitions.
torture:
	$(GO) test -count=1 -timeout 0 -v -run '^TestTorture$$' ./tests/torture -duration $(or $(DURATION),2m) $(if $(SEED),-seed $(SEED))

# Churns sessions, watches and leaders, and fails if anything piles up.
soak:
	$(GO) test -tags soak -count=1 -timeout 0 -v ./tests/soak -duration $(or $(DURATION),20m)

sim:
	$(GO) run ./server/internal/sim/cmd/sim -seeds $(SEEDS) -start $(START)

# Real processes under strace: nothing is acknowledged before its sync has returned.
durability:
	$(GO) test -tags durability -count=1 ./tests/durability

# Plants known faults, and fails unless the simulator or a named test catches each.
mutants:
	$(GO) run ./tests/mutants

# Every fuzz target in turn, since go test takes only one at a time.
fuzz:
	@grep -rH --include='*_test.go' -oE '^func Fuzz[A-Za-z0-9_]*' . | while IFS=': ' read -r file _ target; do \
		echo "$$target in $${file%/*}"; \
		$(GO) test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x "$${file%/*}" || exit 1; \
	done

# Against Apache ZooKeeper, and against zkd at ten times the size. BENCH picks a part.
BENCH ?= .
bench:
	$(GO) test -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 1h ./tests/bench $(BENCHFLAGS)
