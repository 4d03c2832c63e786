package report

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// WriteFile makes a file appear whole or not at all. A device or pipe is written directly.
func WriteFile(path string, mode os.FileMode, write func(io.Writer) error) error {
	if err := writeWhole(path, mode, write); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

func writeWhole(path string, mode os.FileMode, write func(io.Writer) error) error {
	target, file, err := openDraft(path, mode)
	if err != nil {
		return err
	}
	err = write(file)
	if target == "" {
		return errors.Join(err, file.Close())
	}
	if err == nil {
		err = file.Sync()
	}
	if err := errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return err
	}
	return os.Rename(file.Name(), target)
}

// CheckFile says, before a run, whether its report could be written.
func CheckFile(path string) error {
	if info, err := os.Stat(path); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return nil
	}
	_, file, err := openDraft(path, 0o600)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

// RemoveFile removes an earlier run's report, which could be taken for this one's.
func RemoveFile(path string) {
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
		_ = os.Remove(path)
	}
}

// openDraft opens the file to write to. Unless target is empty, it must then be renamed to that.
func openDraft(path string, mode os.FileMode) (target string, file *os.File, err error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		file, err = os.OpenFile(path, os.O_WRONLY, 0)
		return "", file, err
	}
	target, err = filepath.EvalSymlinks(path)
	if err != nil {
		target = path
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return "", nil, err
	}
	file, err = os.OpenFile(filepath.Join(filepath.Dir(target), ".stepmesh-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	return target, file, err
}
