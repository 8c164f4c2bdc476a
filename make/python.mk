# Python packages for tests, and the linter of every Python script.

# The recipe for a folder of packages: $(call pip-install,NAME==VERSION ...).
# A plain folder needs no python3-venv.
define pip-install
rm -rf $@ $@.new
python3 -m pip install --quiet --target $@.new $(1)
mv $@.new $@
endef

RUFF := .cache/ruff
PYTHON_SOURCES = $(shell git ls-files '*.py')

.PHONY: lint-python

lint: lint-python

lint-python: $(RUFF)
	$</bin/ruff check --no-cache --select E,F,I,B,UP,ANN --line-length 120 $(PYTHON_SOURCES)
	$</bin/ruff format --no-cache --diff --line-length 120 $(PYTHON_SOURCES)

$(RUFF): make/python.mk | build-packages
	$(call pip-install,ruff==0.14.0)
