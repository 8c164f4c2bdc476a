# The tests of installing, and of arm64; see docs/install.md. All but test-arm64 need root.

INSTALL_TEST = go test -count=1 -timeout 3h -v -tags thorough ./e2e/install
ROOT_TEST = CGO_ENABLED=0 $(INSTALL_TEST) $(if $(AS_ROOT),-exec 'sudo --preserve-env env "PATH=$(PATH)"')
# The Debian release on the emulated board.
BOARD ?= debian12

.PHONY: test-arm64 test-install test-packaged test-container test-board

test-arm64: build arm64
	@scripts/install-packages qemu-user libc6-arm64-cross libstdc++6-arm64-cross libgcc-s1-arm64-cross
	CGO_ENABLED=0 $(INSTALL_TEST) -run '^TestArm64'

test-install: build
	$(ROOT_TEST) -run '^TestStaged'

test-packaged: deb-debian12-amd64 deb-debian13-amd64 test-packages
	$(ROOT_TEST) -run '^TestClean'

test-container: test-packages
	$(MAKE) addon ADDON_ARCHS=amd64
	@scripts/install-packages buildah
	$(ROOT_TEST) -run '^TestContainer'

test-board: deb-$(BOARD)-arm64 test-packages
	@scripts/install-packages qemu-system-arm qemu-user-static binfmt-support arch-test e2fsprogs openssh-client
	BOARD=$(BOARD) $(ROOT_TEST) -run '^TestBoard'
