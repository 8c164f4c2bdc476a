# Signed bundles, in bin/bundle; see docs/updates.md. `make bundle` makes this machine's,
# and `make bundle-debian13-arm64` another's.

KEY ?= $(HOME)/.minisign/minisign.key
BUNDLE_TARGETS = $(foreach release,12 13,$(foreach arch,amd64 arm64,bundle-debian$(release)-$(arch)))
THIS_SYSTEM = $(shell . /etc/os-release && echo "$$ID$$VERSION_ID")
THIS_ARCH = $(shell go env GOARCH)

# TREE, SYSTEM, ARCH
sign-bundle = systemd/bundle $1 '$(VERSION)' $2 $3 '$(KEY)' bin/bundle/lintel-$2-$3.bundle

.PHONY: bundle $(BUNDLE_TARGETS) bundle-packages test-conversion

bundle: build bundle-packages
	rm -rf .cache/bundle
	systemd/lay-out bin '' .cache/bundle /usr
	$(call sign-bundle,.cache/bundle/usr,$(THIS_SYSTEM),$(THIS_ARCH))

$(BUNDLE_TARGETS): bundle-%: deb-% bundle-packages
	$(call sign-bundle,.cache/deb/$*/tree/usr,$(release),$(arch))

bundle-packages:
	@scripts/install-packages minisign

TEST_PACKAGES += minisign

# It builds two more versions of the program, which takes too long for `make test`.
test-conversion: build test-packages
	CGO_ENABLED=0 go test -count=1 -tags thorough ./e2e -run '^TestUpdatesThatConvert'
