# libosdp's panel, for testkit/osdptest.

OSDP_PYTHON := .cache/osdp-python

.PHONY: test-osdp

test: $(OSDP_PYTHON)

# The part of `make test` that concerns OSDP.
test-osdp: build test-packages $(OSDP_PYTHON)
	scripts/test ./firmware/osdp
	scripts/test ./e2e -run OSDP

$(OSDP_PYTHON): make/osdp.mk | build-packages
	$(call pip-install,libosdp==4.0.0)
