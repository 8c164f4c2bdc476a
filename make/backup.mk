# A backup must open with the real age.
TEST_PACKAGES += age

.PHONY: test-backup-service

# It mounts, in a namespace of its own, and so needs root.
test-backup-service: build test-packages
	go test -count=1 -tags thorough ./e2e -run TestBackingUpTheSystemService

.PHONY: fixture

# Run it when the data's format rises, and commit the new file in store/testdata.
fixture:
	@mkdir -p store/testdata
	go test -count=1 ./agent/api -run EveryFormat -write-fixture
