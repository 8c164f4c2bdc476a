# Kills, power cuts, damage and bad disks, on the built binary: docs/storage.md.

KILLS = 1000
CUTS = 2000
HARMS = 330
SEED ?= 1

.PHONY: test-crash test-crash-quick

test-crash: build
	scripts/install-packages strace
	cd e2e/crash && CGO_ENABLED=0 go test -tags crash -timeout 0 -crash.kills $(KILLS) -crash.cuts $(CUTS) -crash.harms $(HARMS) -crash.seed $(SEED)

test-crash-quick: KILLS = 30
test-crash-quick: CUTS = 150
test-crash-quick: HARMS = 30
test-crash-quick: test-crash
