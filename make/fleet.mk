# Many daemons on one mosquitto: docs/fleet-protocol.md.

FLEET_TEST = CGO_ENABLED=0 go test -C e2e/fleet -tags thorough -timeout 30m
WRONG_CLOCK := $(abspath .cache/wrong-clock)
TIME_PACKAGE = $(shell go env GOROOT)/src/time

.PHONY: test-fleet test-fleet-quick wrong-clock

test-fleet: wrong-clock test-packages
	$(FLEET_TEST) -doors 50 -people 10000 -program $(WRONG_CLOCK)/lintel -wrong-clocks -removal 1s

test-fleet-quick: build test-packages
	$(FLEET_TEST)

# A lintel whose date is off by $WRONG_CLOCK. Go asks the kernel itself, so libfaketime cannot do that.
wrong-clock: build
	mkdir -p $(WRONG_CLOCK)
	sed '/^func Now() Time {/,/^}/s/:= runtimeNow()$$/&; sec += wrongBy/' $(TIME_PACKAGE)/time.go > $(WRONG_CLOCK)/time.go.txt
	printf '{"Replace": {"%s": "%s", "%s": "%s"}}' $(TIME_PACKAGE)/time.go $(WRONG_CLOCK)/time.go.txt \
		$(TIME_PACKAGE)/wrong_clock.go $(abspath e2e/fleet/testdata/wrong_clock.go) > $(WRONG_CLOCK)/overlay.json
	CGO_ENABLED=0 go build -tags nodynamic -trimpath -overlay $(WRONG_CLOCK)/overlay.json -o $(WRONG_CLOCK)/ ./cmd/lintel
