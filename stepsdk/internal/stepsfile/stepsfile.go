// Package stepsfile reads a team's .steps files into its manifest, as text. Only the coordinator parses them.
package stepsfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

const extension = ".steps"

// AddGlob adds the files and folders that a glob matches.
func AddGlob(m *stepv1.Manifest, files fs.FS, glob string) error {
	matches, err := fs.Glob(files, path.Clean(glob))
	if err != nil {
		return fmt.Errorf("%q: %w", glob, err)
	}
	if !isHidden(glob) {
		matches = slices.DeleteFunc(matches, isHidden)
	}
	if len(matches) == 0 {
		return fmt.Errorf("%q matches no file", glob)
	}
	for _, match := range matches {
		if err := add(m, files, match, match); err != nil {
			return err
		}
	}
	return nil
}

// AddPath adds a file or a folder that a command line names.
func AddPath(m *stepv1.Manifest, given string) error {
	if _, err := os.Stat(given); err != nil {
		return err
	}
	absolute, err := filepath.Abs(given)
	if err != nil {
		return err
	}
	return add(m, os.DirFS(filepath.Dir(absolute)), filepath.Base(absolute), portableName(given))
}

// portableName returns a name for a path that is the same on every machine.
func portableName(given string) string {
	if !filepath.IsAbs(given) {
		return filepath.ToSlash(filepath.Clean(given))
	}
	working, _ := os.Getwd()
	relative, err := filepath.Rel(working, given)
	if err != nil || !filepath.IsLocal(relative) {
		return filepath.Base(given)
	}
	return filepath.ToSlash(relative)
}

// add adds the file or folder at root, which the manifest calls rootName.
func add(m *stepv1.Manifest, files fs.FS, root, rootName string) error {
	found, err := list(files, root)
	if err != nil {
		return fmt.Errorf("%s: %w", rootName, err)
	}
	for _, file := range found {
		name := file
		if root != rootName {
			name = path.Join(rootName, strings.TrimPrefix(file, root))
		}
		if err := addFile(m, files, file, name); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// list returns a file, or those below a folder. It passes over hidden ones, such as an editor's.
func list(files fs.FS, root string) ([]string, error) {
	var found []string
	err := fs.WalkDir(files, root, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := file != root && isHidden(file)
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if !hidden && !entry.IsDir() && path.Ext(file) == extension {
			found = append(found, file)
		}
		return nil
	})
	if err == nil && found == nil {
		return nil, errors.New("this is neither a .steps file nor a folder that has one")
	}
	return found, err
}

func isHidden(file string) bool { return strings.HasPrefix(path.Base(file), ".") }

func addFile(m *stepv1.Manifest, files fs.FS, file, name string) error {
	text, err := read(files, file)
	if err != nil {
		return err
	}
	i, known := slices.BinarySearchFunc(m.GetStepsFiles(), name, func(f *stepv1.StepsFile, name string) int {
		return strings.Compare(f.GetFile(), name)
	})
	if known && m.GetStepsFiles()[i].GetText() != text {
		return errors.New("two different files have this name; rename one")
	}
	if !known {
		m.StepsFiles = slices.Insert(m.StepsFiles, i, &stepv1.StepsFile{File: name, Text: text})
	}
	return registry.CheckSize(m)
}

// A checkout's line ends depend on the machine, and a manifest must not.
var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

func read(files fs.FS, name string) (string, error) {
	file, err := files.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, registry.MaxManifestBytes+1))
	if err != nil {
		return "", err
	}
	if len(data) > registry.MaxManifestBytes {
		return "", fmt.Errorf("the file is larger than a manifest's limit of %d MiB", registry.MaxManifestBytes>>20)
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if err != nil {
		return "", err
	}
	// The decoder puts U+FFFD in place of what is not UTF-16.
	damaged := !utf8.Valid(data) && strings.ContainsRune(text, utf8.RuneError)
	if damaged || strings.ContainsRune(text, 0) {
		return "", errors.New("the file is neither UTF-8 nor UTF-16 with a byte-order mark; save it as UTF-8")
	}
	return lineEnds.Replace(text), nil
}
