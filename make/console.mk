# The console's checks. It has no build step: Node runs only its linters.

# Outside the source, so that `go ./...` does not find the Go files in node_modules.
CONSOLE_TOOLS = .cache/console
CONSOLE_BIN = $(CONSOLE_TOOLS)/node_modules/.bin

.PHONY: test-browser lint-console

test-browser: build test-packages
	@scripts/install-packages chromium
	scripts/test -p 1 -tags browser -run '^TestBrowser' ./agent/preview ./e2e ./testkit/browser

# The API's types come from its OpenAPI file, so tsc holds the console to the contract.
lint-console: $(CONSOLE_TOOLS)/eslint.config.js
	$(CONSOLE_BIN)/eslint --config $< --max-warnings 0 agent/console/static
	$(CONSOLE_BIN)/openapi-typescript agent/web/openapi.yaml --default-non-nullable false --output $(CONSOLE_TOOLS)/contract.d.ts
	$(CONSOLE_BIN)/tsc --project agent/console/lint

$(CONSOLE_TOOLS)/eslint.config.js: $(addprefix agent/console/lint/,eslint.config.js package.json package-lock.json)
	@command -v npm >/dev/null || scripts/install-packages nodejs npm
	install -D -m 644 -t $(@D) $(filter %.json,$^)
	npm ci --prefix $(@D) --ignore-scripts --no-audit --no-fund
	cp $< $@
