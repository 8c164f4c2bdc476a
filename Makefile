include make/capture.mk

VERSION := $(shell git describe --tags --always --dirty 2>/dev/null || echo unreleased)
GOLANGCI_LINT := .cache/tools/golangci-lint-v2.15.0

# pip fetches the LiteRT runtime.
BUILD_PACKAGES = ca-certificates python3-pip $(CAPTURE_PACKAGES)
TEST_PACKAGES = ffmpeg mosquitto mosquitto-clients

ifneq ($(wildcard ../shared/mirror),)
export LINTEL_MIRROR ?= $(abspath ../shared/mirror)
endif
# Property tests draw the same cases each run; set another seed to explore.
export RAPID_SEED ?= 1
export RAPID_NOFAILFILE = true

.PHONY: build demo test accuracy lint arm64 clean build-packages test-packages

build: build-packages
	CGO_ENABLED=0 go build -tags nodynamic -trimpath -ldflags '-s -w -X main.release=$(VERSION)' -o bin/lintel ./cmd/lintel
	$(CAPTURE_ENV) go build -tags customenv -ldflags '-s -w' -o bin/lintel-capture ./cmd/lintel-capture

demo: build
	@CGO_ENABLED=0 go run ./demo bin/lintel

# Packages run one at a time, so that none starves another's cameras of the CPU.
test: build test-packages
	scripts/test -p 1 ./...

# The figures of docs/accuracy.md.
accuracy: build test-packages
	go test -count=1 -timeout 1h -v -tags thorough ./e2e -run 'Thorough|LFW|Masks|Liveness$$|TestLandmarks|Doorway|ReplayNames'

lint: build-packages $(GOLANGCI_LINT) lint-console
	$(CAPTURE_ENV) go vet -tags customenv,bench,browser,crash,doors,gpu,homeassistant,soak,thorough ./...
	$(CAPTURE_ENV) $(GOLANGCI_LINT) run
	go mod tidy -diff

arm64:
	CGO_ENABLED=0 GOOS=linux GOARCH=arm64 go build -tags nodynamic -trimpath -o bin/arm64/lintel ./cmd/lintel

clean:
	rm -rf bin .cache

build-packages:
	@scripts/install-packages $(BUILD_PACKAGES)

test-packages: build-packages
	@scripts/install-packages $(TEST_PACKAGES)

$(GOLANGCI_LINT):
	GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/$(subst -v,@v,$(@F))
	mv $(@D)/golangci-lint $@

include $(filter-out make/capture.mk,$(wildcard make/*.mk))
