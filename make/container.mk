# The container image and the Home Assistant add-on; see docs/install.md.

ADDON = bin/addon/lintel
ADDON_ARCHS ?= amd64 arm64

.PHONY: addon

# A folder for Home Assistant's /addons, where the Supervisor builds it.
addon: $(ADDON_ARCHS:%=deb-debian13-%)
	rm -rf $(ADDON)
	install -D -m 644 -t $(ADDON) $(ADDON_ARCHS:%=bin/deb/lintel-debian13-%.deb) systemd/container/addon/run
	cat systemd/container/Containerfile systemd/container/addon/Containerfile >$(ADDON)/Dockerfile
	sed 's/@VERSION@/$(VERSION)/' systemd/container/addon/config.yaml >$(ADDON)/config.yaml
