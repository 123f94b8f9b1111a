package store

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// A lock is an open file that holds a flock. Closing it releases the lock, as
// does the death of its holder, and a child that inherits the file shares it.

// lastChance is how long Lock still waits once its context has ended. Most locks
// are held for a moment, so the tidying up after a Ctrl-C can still take them.
const lastChance = 100 * time.Millisecond

// Lock waits for the exclusive lock at path, until ctx ends.
func Lock(ctx context.Context, path string) (*os.File, error) {
	if file, err := TryLock(path); file != nil || err != nil {
		return file, err
	}
	type result struct {
		file *os.File
		err  error
	}
	taken, abandoned := make(chan result), make(chan struct{})
	defer close(abandoned)
	go func() { // Nothing interrupts flock, so a wait that is given up lets go as soon as it wins.
		file, err := lock(path, syscall.LOCK_EX)
		select {
		case taken <- result{file, err}:
		case <-abandoned:
			file.Close()
		}
	}()
	select {
	case r := <-taken:
		return r.file, r.err
	case <-ctx.Done():
	}
	select {
	case r := <-taken:
		return r.file, r.err
	case <-time.After(lastChance):
		return nil, ctx.Err()
	}
}

// TryLock is Lock that returns a nil file when another holds the lock.
func TryLock(path string) (*os.File, error) {
	file, err := lock(path, syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, nil
	}
	return file, err
}

func lock(path string, how int) (*os.File, error) {
	if err := MakeDir(filepath.Dir(path)); err != nil {
		return nil, err
	}
	return flock(path, os.O_RDWR|os.O_CREATE, how)
}

func flock(path string, flags, how int) (*os.File, error) {
	file, err := os.OpenFile(path, flags, 0o600)
	if err != nil {
		return nil, err
	}
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		err = syscall.Flock(int(file.Fd()), how)
	}
	if err != nil {
		file.Close()
		return nil, &os.PathError{Op: "lock", Path: path, Err: err}
	}
	return file, nil
}

// Locked runs do under the lock at path.
func Locked(ctx context.Context, path string, do func() error) error {
	file, err := Lock(ctx, path)
	if err != nil {
		return err
	}
	defer file.Close()
	return do()
}

// Held reports whether a live process holds the lock at path.
func Held(path string) bool {
	file, err := flock(path, os.O_RDONLY, syscall.LOCK_SH|syscall.LOCK_NB)
	if err == nil {
		file.Close()
	}
	return errors.Is(err, syscall.EWOULDBLOCK)
}

// Released returns a channel that closes once nobody holds the lock at path.
func Released(path string) <-chan struct{} {
	released := make(chan struct{})
	if !Held(path) {
		close(released)
		return released
	}
	go func() {
		defer close(released)
		if file, err := flock(path, os.O_RDONLY, syscall.LOCK_SH); err == nil {
			file.Close()
		}
	}()
	return released
}

// Await blocks until nobody holds the lock at path, or ctx ends.
func Await(ctx context.Context, path string) error {
	select {
	case <-Released(path):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
