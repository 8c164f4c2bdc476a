.PHONY: lint-shell

lint: lint-shell

# Every file that begins as a shell script does, whatever its name.
lint-shell:
	@scripts/install-packages shellcheck
	git ls-files -z | xargs -0 awk 'FNR == 1 && /^#!.*[\/ ](ba|da)?sh$$/ { print FILENAME } { nextfile }' | xargs shellcheck
