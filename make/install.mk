# Installing from a clone; see docs/install.md.

PREFIX ?= /usr/local

TOP = $(DESTDIR)$(PREFIX)
INSTALLED = bin/lintel bin/lintel-capture lib/lintel lib/systemd/system/lintel*.* lib/sysusers.d/lintel.conf \
	lib/udev/rules.d/60-lintel.rules share/lintel share/doc/lintel share/bash-completion/completions/lintel \
	share/fish/vendor_completions.d/lintel.fish share/zsh/*/_lintel
# Only an installation in the system's own places starts the service unasked.
SYSTEM_WIDE = $(if $(DESTDIR),,$(filter /usr /usr/local,$(PREFIX:/=)))
AS_ROOT = $(if $(filter 0,$(shell id -u)),,sudo --preserve-env=LINTEL_MIRROR)
AS_INSTALLER = $(if $(SYSTEM_WIDE),$(AS_ROOT))

.PHONY: install uninstall

# Under sudo it takes what has been built, as root seldom has Go on its path.
install: $(if $(and $(SUDO_USER),$(wildcard bin/lintel)),,build)
	$(AS_INSTALLER) systemd/lay-out bin '' '$(DESTDIR)' '$(PREFIX)'
	@$(if $(SYSTEM_WIDE),$(AS_ROOT),echo 'To run it as a service: sudo') $(PREFIX)/lib/lintel/service activate

uninstall:
	@if [ -z '$(DESTDIR)' ] && [ -x '$(TOP)/lib/lintel/service' ]; then $(AS_INSTALLER) '$(TOP)/lib/lintel/service' deactivate; fi
	$(AS_INSTALLER) rm -rf $(addprefix '$(TOP)'/,$(INSTALLED))
	$(if $(SYSTEM_WIDE),$(AS_ROOT) rm -rf /var/lib/lintel/updates)
	@$(if $(SYSTEM_WIDE),[ ! -d /run/systemd/system ] || $(AS_ROOT) systemctl daemon-reload)

build: bin/copyright

bin/copyright: systemd/notices go.mod LICENSE
	@mkdir -p $(@D)
	systemd/notices >$@.new
	@mv $@.new $@

# For systemd-analyze, which scores the unit.
TEST_PACKAGES += systemd
