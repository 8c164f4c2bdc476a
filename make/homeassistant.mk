# A real Home Assistant and Node-RED, for e2e/homeassistant_test.go and e2e/examples_test.go.

HOMEASSISTANT := .cache/homeassistant-2026.12.4
NODE_RED := .cache/node-red-4.1.18
# Home Assistant needs a newer Python than Debian's.
HOMEASSISTANT_PYTHON ?= $(shell command -v python3.14 || echo .cache/python3.14/bin/python3.14)

.PHONY: test-homeassistant

# They run offline, so the runtime is fetched first.
test-homeassistant: build test-packages $(HOMEASSISTANT)/installed $(NODE_RED)/installed
	@scripts/install-packages iproute2 jq
	LINTEL_CACHE_DIR=.cache/lintel bin/lintel setup
	HOMEASSISTANT=$(abspath $(HOMEASSISTANT))/bin/python NODE_RED=$(abspath $(NODE_RED))/node_modules/.bin/node-red \
		scripts/test -tags homeassistant -exec $(abspath scripts/offline) -run '^Test(HomeAssistant|Example)' ./e2e

$(HOMEASSISTANT)/installed: | $(filter .cache/%,$(HOMEASSISTANT_PYTHON))
	$(HOMEASSISTANT_PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --no-compile $(subst -,==,$(notdir $(@D))) paho-mqtt==2.1.0 aiohasupervisor==0.11.0
	touch $@

.cache/python3.14/bin/python3.14:
	@command -v micromamba >/dev/null || { echo "Home Assistant needs Python 3.14. Put python3.14 or micromamba on the PATH," \
		"or name one with HOMEASSISTANT_PYTHON=/path/to/python (uv python install 3.14 gets one)." >&2; exit 1; }
	micromamba create --yes --quiet --prefix $(abspath .cache/python3.14) --channel conda-forge python=3.14

$(NODE_RED)/installed:
	@command -v npm >/dev/null || scripts/install-packages nodejs npm
	npm install --prefix $(@D) --ignore-scripts --no-audit --no-fund $(subst red-,red@,$(notdir $(@D)))
	touch $@
