package delegate

import (
	"io/fs"
	"os"
	"slices"
	"strings"
)

// hardware tells one kind of board from another, and leaves out whatever
// changes from one boot to the next.
func hardware(root fs.FS) []string {
	board, _ := fs.ReadFile(root, "sys/firmware/devicetree/base/compatible")
	gpus, _ := fs.Glob(root, "dev/dri/renderD*")
	return slices.Concat([]string{string(board)}, gpus, cpuFacts(root, "model name", "flags", "CPU implementer", "CPU part", "Features"))
}

// Processor is the CPU's name, or on Arm the numbers of its parts.
func Processor() string {
	if names := cpuFacts(os.DirFS("/"), "model name"); names != nil {
		return names[0]
	}
	return "Arm part " + strings.Join(cpuFacts(os.DirFS("/"), "CPU part"), " and ")
}

// cpuFacts lists the different values that the cores have for these keys.
func cpuFacts(root fs.FS, keys ...string) (values []string) {
	text, _ := fs.ReadFile(root, "proc/cpuinfo")
	for line := range strings.Lines(string(text)) {
		key, value, _ := strings.Cut(line, ":")
		if value = strings.TrimSpace(value); slices.Contains(keys, strings.TrimSpace(key)) && !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}
