PREFIX ?= /usr/local

.PHONY: install uninstall

# It builds nothing, so that it works under sudo.
install:
	install -D -t $(DESTDIR)$(PREFIX)/bin bin/lintel bin/lintel-capture
	install -d $(DESTDIR)$(PREFIX)/lib/systemd/user
	sed 's|/usr/local|$(PREFIX)|' systemd/lintel.service >$(DESTDIR)$(PREFIX)/lib/systemd/user/lintel.service

uninstall:
	rm -f $(addprefix $(DESTDIR)$(PREFIX)/,bin/lintel bin/lintel-capture lib/systemd/user/lintel.service)
