# The doors, from a clip to the lock's pin, on the built binaries.

.PHONY: test-doors

test-doors: build test-packages
	scripts/test -tags doors -parallel 4 -run '^TestDoor' ./e2e
