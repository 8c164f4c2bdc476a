package main

import (
	"slices"
	"strings"
	"unsafe"
)

// hideSecretArguments returns a copy of the process's arguments, and blanks
// those that may hold a password in the memory that `ps` reads.
func hideSecretArguments(argv []string) []string {
	args := make([]string, len(argv))
	for i, arg := range argv {
		args[i] = strings.Clone(arg)
		if i == 0 {
			continue
		}
		if strings.Contains(arg, "://") { // An address may hold a password or a token, whatever it is for.
			blank(arg)
		}
		if slices.Contains(args[:i], "fleet") && slices.Contains(args[:i], "join") && !strings.HasPrefix(arg, "--") {
			blank(arg) // a site's code
		}
		for _, flag := range []string{"--camera", "--mqtt", "--card", "--no-card"} {
			if args[i-1] == flag {
				blank(arg)
			} else if value, ok := strings.CutPrefix(arg, flag+"="); ok {
				blank(value)
			}
		}
	}
	return args
}

// blank relies on the runtime leaving os.Args where the kernel put them.
func blank(arg string) {
	memory := unsafe.Slice(unsafe.StringData(arg), len(arg))
	for i := range memory {
		memory[i] = '*'
	}
}
