// Package host starts the detached processes that own a session's commands,
// and ends them. It never trusts a process id unless its lock is still held.
package host

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"tyba-sidecar/internal/core/confine/process"
)

// Arg is the argument that makes this binary a host.
const Arg = "__host"

// The job arrives on this descriptor, and the files that go with it on the next.
const jobDescriptor = 3

// Spawn starts a host, which shares the locks among files from then on. The job
// travels through a pipe, since it may hold a prompt.
func Spawn(job any, files ...*os.File) error {
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	defer writer.Close()
	self := process.Self()
	if self == process.Unlinked {
		self = fmt.Sprintf("/proc/%d/exe", os.Getpid())
	}
	// The shell exits at once, so that the host is nobody's descendant: editors
	// end a language server together with its whole tree.
	cmd := exec.Command("/bin/sh", "-c", `"$0" "$1" &`, self, Arg)
	cmd.Dir, cmd.ExtraFiles = "/", append([]*os.File{reader}, files...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err = process.SealDescriptors(); err == nil {
		err = cmd.Start()
	}
	if err = errors.Join(err, reader.Close()); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }()
	return json.NewEncoder(writer).Encode(job)
}

// Receive reads the job of this host.
func Receive(job any) error {
	pipe := os.NewFile(jobDescriptor, "job")
	defer pipe.Close()
	return errors.Join(process.SealDescriptors(), json.NewDecoder(pipe).Decode(job))
}

// File returns the nth file that Spawn was given. Call it once for each.
func File(n int) *os.File { return os.NewFile(uintptr(jobDescriptor+1+n), "inherited") }
