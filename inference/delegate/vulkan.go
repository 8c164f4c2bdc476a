package delegate

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// hideSoftwareDrivers keeps LiteRT from turning to one when the real GPU lacks a feature.
const hideSoftwareDrivers = "VK_LOADER_DRIVERS_DISABLE=*lvp*,*swiftshader*"

// vulkanDevice names the GPU, or failing that a software device if those are allowed.
func vulkanDevice(software bool) (name string, err error) {
	library, err := purego.Dlopen("libvulkan.so.1", purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return "", fmt.Errorf("Vulkan is not installed (apt install libvulkan1 mesa-vulkan-drivers): %w", err) //nolint:staticcheck // a name
	}
	// These mirror vulkan_core.h.
	const instanceCreateInfo, deviceTypeCPU = 1, 4
	type properties struct {
		_    [4]uint32
		kind uint32
		name [256]byte
		_    [128]uint64
	}
	var (
		create    func(info *[8]uint64, allocator uintptr, instance *uintptr) int32
		enumerate func(instance uintptr, count *uint32, devices *[16]uintptr) int32
		describe  func(device uintptr, p unsafe.Pointer)
		destroy   func(instance, allocator uintptr)
	)
	purego.RegisterLibFunc(&create, library, "vkCreateInstance")
	purego.RegisterLibFunc(&enumerate, library, "vkEnumeratePhysicalDevices")
	purego.RegisterLibFunc(&describe, library, "vkGetPhysicalDeviceProperties")
	purego.RegisterLibFunc(&destroy, library, "vkDestroyInstance")

	var instance uintptr
	var devices [16]uintptr
	count := uint32(len(devices))
	if create(&[8]uint64{instanceCreateInfo}, 0, &instance) != 0 {
		return "", errNoGPU
	}
	defer destroy(instance, 0)
	if enumerate(instance, &count, &devices) < 0 {
		return "", errNoGPU
	}
	for _, device := range devices[:count] {
		p := new(properties)
		describe(device, unsafe.Pointer(p))
		if p.kind != deviceTypeCPU {
			return unix.ByteSliceToString(p.name[:]), nil
		} else if software {
			name = unix.ByteSliceToString(p.name[:])
		}
	}
	if name == "" {
		return "", errNoGPU
	}
	return name, nil
}

var errNoGPU = errors.New("Vulkan finds no GPU; install its driver, and let this user open /dev/dri") //nolint:staticcheck // a name
