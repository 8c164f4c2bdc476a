# The daemon under load while all around it fails: docs/soak.md.

SOAK = 30m
SEED = 1
SOAK_TEST = cd e2e/soak && CGO_ENABLED=0 go test -tags soak -timeout 0 -soak.seed $(SEED)
PLANTED := .cache/planted
PLANT = -overlay e2e/soak/testdata/overlay.json -o $(PLANTED)/

.PHONY: soak test-soak soak-planted

soak: build test-packages
	$(SOAK_TEST) -skip Planted -soak.for $(SOAK)

test-soak: SOAK = 36s
test-soak: soak

# The same, on programs that leak. It passes if the soak finds each leak.
soak-planted: build test-packages
	CGO_ENABLED=0 go build -tags nodynamic -trimpath $(PLANT) ./cmd/lintel
	$(CAPTURE_ENV) go build -tags customenv $(PLANT) ./cmd/lintel-capture
	$(SOAK_TEST) -run Planted -soak.for 100s -soak.bin $(abspath $(PLANTED))
