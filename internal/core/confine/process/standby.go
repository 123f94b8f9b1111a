package process

import (
	"cmp"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A standby is a stage that is started ahead of its command, in a sandbox that is
// ready. It waits on a socket for one host, which then sends it what spawn would have.

// standbyLife is how long a standby waits. Commands come in bursts, and an idle session should cost nothing.
const standbyLife = time.Minute

// untilFD is, for a standby, the lock whose release ends its wait.
const untilFD = stdinFD

// StandBy starts a standby that waits on a listening socket, for as long as another process holds the lock on until.
func StandBy(within Enclosure, listener, until *os.File) error {
	pid, err := forkStage(within, []*os.File{controlFD: listener, untilFD: until, linkFD: nil})
	if err == nil {
		go func() { _, _, _ = waitFor(pid, 0) }() // Whoever claims it learns how it ends.
	}
	return err
}

// claim is spawn for a standby.
func claim(c Command, control, link *os.File) (finish func() string, err error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer null.Close()
	complaints, stderr, err := socketPair(syscall.SOCK_STREAM)
	if err != nil {
		return nil, err
	}
	defer stderr.Close()
	var fds []int
	for _, file := range []*os.File{stderr, c.Stdin, c.Stdout, c.Stderr, link} {
		fds = append(fds, int(cmp.Or(file, null).Fd()))
	}
	_ = send(control, []byte{0}, fds...) // A stage that has died is noticed by its missing report.
	return func() string {
		defer control.Close()
		defer complaints.Close()
		said, _ := io.ReadAll(complaints)
		return cmp.Or(strings.TrimSpace(string(said)), "its sandbox has ended")
	}, nil
}

// awaitClaim makes a standby an ordinary stage, and does nothing to one that is already. It fails if nobody came.
func awaitClaim() error {
	if listens, _ := unix.GetsockoptInt(controlFD, unix.SOL_SOCKET, unix.SO_ACCEPTCONN); listens == 0 {
		return nil
	}
	// These copies stay valid once the numbers have been given to what the host sends.
	listener, listenerErr := unix.FcntlInt(controlFD, unix.F_DUPFD_CLOEXEC, 0)
	until, untilErr := unix.FcntlInt(untilFD, unix.F_DUPFD_CLOEXEC, 0)
	if err := errors.Join(listenerErr, untilErr); err != nil {
		return err
	}
	giveUp := func() { _ = unix.Shutdown(listener, unix.SHUT_RDWR) } // It ends the accept below.
	defer giveUp()
	time.AfterFunc(standbyLife, giveUp)
	go func() {
		for errors.Is(unix.Flock(until, unix.LOCK_SH), unix.EINTR) {
			continue
		}
		giveUp()
	}()
	var fd int
	err := error(unix.EINTR)
	for errors.Is(err, unix.EINTR) {
		fd, _, err = unix.Accept(listener)
	}
	if err != nil {
		return err
	}
	control := os.NewFile(uintptr(fd), "control")
	_, files, err := receive(control)
	numbers := []int{controlFD, syscall.Stderr, stdinFD, stdoutFD, stderrFD, linkFD}
	if files = append([]*os.File{control}, files...); len(files) != len(numbers) {
		return errors.Join(io.ErrUnexpectedEOF, err)
	}
	for i, file := range files {
		err = errors.Join(err, unix.Dup2(int(file.Fd()), numbers[i]), file.Close())
	}
	return err
}
