# CompreFace's own Python client, for e2e/compreface_test.go, and the linter of the script that drives it.

COMPREFACE_PYTHON := .cache/compreface-python

.PHONY: lint-python

test: $(COMPREFACE_PYTHON)
lint: lint-python

lint-python: $(COMPREFACE_PYTHON)
	$</bin/ruff check --no-cache --select E,F,I,B,UP,ANN --line-length 120 e2e
	$</bin/ruff format --no-cache --diff --line-length 120 e2e/*.py

# A plain folder needs no python3-venv. The client's uploads do not work with urllib3 2.
$(COMPREFACE_PYTHON): make/compreface.mk | build-packages
	rm -rf $@ $@.new
	python3 -m pip install --quiet --target $@.new compreface-sdk==0.6.0 'urllib3<2' ruff==0.14.0
	mv $@.new $@
