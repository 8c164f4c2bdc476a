# The GPU delegate, on Mesa's software Vulkan. It compiles shaders for minutes, so CI leaves it out.

MESA := .cache/mesa

.PHONY: test-gpu

test-gpu: build-packages $(MESA)
	LD_LIBRARY_PATH=$(abspath $(dir $(shell find $(MESA) -name libvulkan_lvp.so))) \
	VK_DRIVER_FILES=$(abspath $(shell find $(MESA) -name 'lvp_icd*.json')) \
	CGO_ENABLED=0 go test -count=1 -timeout 30m -v -tags gpu -run GPU ./inference/delegate

$(MESA):
	scripts/unpack-mesa $@
