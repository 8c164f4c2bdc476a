.PHONY: fuzz

# Runs each fuzz target whose name matches FUZZ for FUZZTIME. `make test` runs their seeds.
FUZZ ?= .
FUZZTIME ?= 2m

fuzz:
	@scripts/install-packages ffmpeg
	@scripts/fuzz '$(FUZZ)' $(FUZZTIME)
