.PHONY: test-erasure

# The search of the data folder for people who were removed, with its figures. `make test` runs it too.
test-erasure: build test-packages
	CGO_ENABLED=0 go test -count 1 -v -run '^TestErasure' ./e2e
