package gpiotest

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// gpioIoctl is the byte that marks every ioctl of linux/gpio.h.
const gpioIoctl = 0xB4

// trap makes this thread, and every process that it starts, wait for an answer
// from the listener at each openat and each GPIO ioctl. It cannot be undone.
func trap() (listener int, err error) {
	const load, equals, give = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ, unix.BPF_RET
	const callNumber, secondArgument = 0, 24
	filter := []unix.SockFilter{
		{Code: load, K: callNumber},
		{Code: equals, K: unix.SYS_OPENAT, Jt: 4},
		{Code: equals, K: unix.SYS_IOCTL, Jf: 4},
		{Code: load, K: secondArgument},
		{Code: unix.BPF_ALU | unix.BPF_AND, K: 0xff00},
		{Code: equals, K: gpioIoctl << 8, Jf: 1},
		{Code: give, K: unix.SECCOMP_RET_USER_NOTIF},
		{Code: give, K: unix.SECCOMP_RET_ALLOW},
	}
	runtime.LockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	// Without the second flag, Go's own signals would make a call happen twice.
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER,
		unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
		uintptr(unsafe.Pointer(&unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]})))
	if errno != 0 {
		return 0, fmt.Errorf("the GPIO stand-in needs seccomp's user notification, of Linux 5.19 or later: %w", errno)
	}
	return int(fd), nil
}

// notification is struct seccomp_notif.
type notification struct {
	id         uint64
	thread, _  uint32
	number, _  int32
	_          uint64
	descriptor uint64
	arguments  [5]uint64
}

// call is a system call that waits for its answer.
type call struct {
	notification
	listener int
}

// errNotOurs leaves a call to the real kernel.
var errNotOurs = errors.New("not a call to a GPIO chip")

// serve answers calls until stop can be read.
func serve(listener, stop int, answer func(call) (int, error)) {
	defer unix.Close(listener)
	for {
		ready := []unix.PollFd{{Fd: int32(stop), Events: unix.POLLIN}, {Fd: int32(listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(ready, -1); ready[0].Revents != 0 {
			return
		} else if err != nil {
			continue
		}
		c := call{listener: listener}
		if _, err := ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, &c.notification); err != nil {
			continue
		}
		result, err := answer(c)
		response := struct {
			id           uint64
			result       int64
			errno, flags int32
		}{id: c.id}
		if errno, failed := errors.AsType[unix.Errno](err); failed {
			response.errno = -int32(errno)
		} else if err != nil {
			response.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
		} else {
			response.result = int64(result)
		}
		// It fails only if the caller has been killed.
		_, _ = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &response)
	}
}

// hand moves an open file to the caller, and returns its number there.
func (c call) hand(fd int) (int, error) {
	defer unix.Close(fd)
	return ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &struct {
		id                      uint64
		_, source, _, openFlags uint32
	}{id: c.id, source: uint32(fd), openFlags: unix.O_CLOEXEC})
}

// file is what the call's descriptor refers to.
func (c call) file() (os.FileInfo, error) {
	return os.Stat(fmt.Sprintf("/proc/%d/fd/%d", c.thread, c.descriptor))
}

// edit lets change work on a T in the caller's memory.
func edit[T any](c call, address uint64, change func(*T) error) error {
	var value T
	if err := transfer(unix.ProcessVMReadv, c, address, &value); err != nil {
		return err
	}
	if err := change(&value); err != nil {
		return err
	}
	return transfer(unix.ProcessVMWritev, c, address, &value)
}

func transfer[T any](move func(int, []unix.Iovec, []unix.RemoteIovec, uint) (int, error), c call, address uint64, value *T) error {
	size := unsafe.Sizeof(*value)
	here := unix.Iovec{Base: (*byte)(unsafe.Pointer(value))}
	here.SetLen(int(size))
	_, err := move(int(c.thread), []unix.Iovec{here}, []unix.RemoteIovec{{Base: uintptr(address), Len: int(size)}}, 0)
	return err
}

func ioctl[T any](fd int, request uintptr, argument *T) (int, error) {
	for {
		result, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(unsafe.Pointer(argument)))
		if errno == 0 {
			return int(result), nil
		} else if errno != unix.EINTR {
			return 0, errno
		}
	}
}
