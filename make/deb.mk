# Debian packages, in bin/deb. `make deb` builds all four, and `make deb-debian13-arm64` one.

DEB_TARGETS = $(foreach release,12 13,$(foreach arch,amd64 arm64,deb-debian$(release)-$(arch)))
SUITE_debian12 = bookworm
SUITE_debian13 = trixie
NFPM = .cache/tools/nfpm-v2.48.0

# The tag v1.2.0 gives 1.2.0, and the third commit after it 1.2.0+3.gHASH. Before any tag, the commit's time keeps the order.
DEB_VERSION = $(or $(subst -,.,$(shell echo '$(VERSION)' | sed -nE '/^v[0-9]/{s/^v//; s/-(alpha|beta|rc)/~\1/; s/-/+/; p}')),0~$(COMMIT_TIME).$(subst -,.,$(VERSION)))
COMMIT_TIME = $(shell TZ=UTC git log -1 --format=%cd --date=format-local:%Y%m%d%H%M%S 2>/dev/null)

# In a rule for a stem such as debian13-arm64.
release = $(firstword $(subst -, ,$*))
arch = $(lastword $(subst -, ,$*))

.PHONY: deb $(DEB_TARGETS) deb-packages

deb: $(DEB_TARGETS)

# The linker need not find the libraries' own libraries: the package's dependencies bring them.
$(DEB_TARGETS): private CAPTURE_LDFLAGS += -Wl,--allow-shlib-undefined
$(DEB_TARGETS): deb-%: build deb-packages $(NFPM)
	GOARCH=$(arch) CGO_ENABLED=0 go build -tags nodynamic -trimpath -ldflags '-s -w -X main.release=$(VERSION)' -o .cache/deb/$*/ ./cmd/lintel
	$(CAPTURE_ENV) CGO_CXXFLAGS=-O2 systemd/deb/toolchain .cache/toolchain/$(SUITE_$(release))-$(arch) $(SUITE_$(release)) $(arch) '$(CAPTURE_LIBRARIES)' \
		go build -tags customenv -trimpath -ldflags '-s -w' -o .cache/deb/$*/ ./cmd/lintel-capture
	systemd/deb/pack $(NFPM) .cache/deb/$* $(arch) '$(DEB_VERSION)-1~$(release)' bin/deb/lintel-$*.deb

deb-packages:
	@scripts/install-packages mmdebstrap debian-archive-keyring bubblewrap binutils

$(NFPM):
	GOBIN=$(abspath $(@D)) CGO_ENABLED=0 go install github.com/goreleaser/nfpm/v2/cmd/$(subst -v,@v,$(@F))
	mv $(@D)/nfpm $@
