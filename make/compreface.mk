# CompreFace's own Python client, for e2e/compreface_test.go.

COMPREFACE_PYTHON := .cache/compreface-python

test: $(COMPREFACE_PYTHON)

# The client's uploads do not work with urllib3 2.
$(COMPREFACE_PYTHON): make/compreface.mk | build-packages
	$(call pip-install,compreface-sdk==0.6.0 'urllib3<2')
