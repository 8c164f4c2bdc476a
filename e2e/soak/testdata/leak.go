package main

import (
	"os"
	"runtime"
	"syscall"
	"time"
)

// `make soak-planted` adds this file to both programs. Each second they leak a
// goroutine, a thread, a descriptor, and memory that Go's heap knows nothing of.
func init() {
	go func() {
		for range time.Tick(time.Second) {
			_, _ = syscall.Open(os.DevNull, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
			_, _ = syscall.Mmap(-1, 0, 2<<20, syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE|syscall.MAP_POPULATE)
			go func() {
				runtime.LockOSThread()
				select {}
			}()
		}
	}()
}
