package steps

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/stepsdk"
)

// notebook keeps the notes of each scenario twice. The session reaches every instance of the team, but only with a step's result.
// A file has them at once, and so outlives a step whose result is lost. Both are encrypted, as a note may hold a secret.
type notebook struct {
	team   string
	folder string
	key    stepsdk.Key[string]
	sealed stepsdk.Key[[]string]
}

func newNotebook(team string) *notebook {
	return &notebook{team: team, key: stepsdk.NewKey[string](team+"-undo-key", stepsdk.Secret()), sealed: stepsdk.NewKey[[]string](team + "-undo")}
}

// open makes sure that notes can be written, before any action needs one.
func (b *notebook) open() error {
	if err := b.makeFolder(); err != nil {
		return fmt.Errorf("undo needs a folder for its notes; name one with STEPMESH_STATE: %w", err)
	}
	return nil
}

func (b *notebook) makeFolder() error {
	state := os.Getenv("STEPMESH_STATE")
	if state == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return err
		}
		state = filepath.Join(cache, "stepmesh")
	}
	b.folder = filepath.Join(state, "undo")
	if err := os.MkdirAll(b.folder, 0o700); err != nil {
		return err
	}
	probe, err := os.CreateTemp(b.folder, "probe")
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

func (b *notebook) begin(t *stepsdk.T) error {
	b.key.Set(t, rand.Text())
	return nil
}

func (b *notebook) cipher(t *stepsdk.T) (cipher.AEAD, error) {
	text, err := b.key.Get(t)
	if errors.Is(err, stepsdk.ErrMissing) {
		return nil, errors.New("the scenario began before the team had an undo")
	}
	if err != nil {
		return nil, err
	}
	key := sha256.Sum256([]byte(text))
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

func (b *notebook) path(t *stepsdk.T) string {
	sum := sha256.Sum256([]byte(b.team + " " + t.Scenario().ID))
	return filepath.Join(b.folder, hex.EncodeToString(sum[:16]))
}

func (b *notebook) inSession(t *stepsdk.T) ([]string, error) {
	lines, err := b.sealed.Get(t)
	if errors.Is(err, stepsdk.ErrMissing) {
		return nil, nil
	}
	return lines, err
}

// add writes a note to the file, and then to the session.
func (b *notebook) add(t *stepsdk.T, n note) error {
	aead, err := b.cipher(t)
	if err != nil {
		return err
	}
	plain, err := json.Marshal(n)
	if err != nil {
		return err
	}
	line := base64.StdEncoding.EncodeToString(aead.Seal(nil, nil, plain, nil))
	fileErr := appendLine(b.path(t), line)
	lines, err := b.inSession(t)
	b.sealed.Set(t, append(lines, line))
	if err := errors.Join(fileErr, err); err != nil {
		return fmt.Errorf("noting its undo: %w", err)
	}
	return nil
}

func appendLine(path, line string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(line + "\n")
	return errors.Join(err, file.Sync(), file.Close())
}

// take returns every note that can be read, the oldest first, and forgets them all.
// A lost result ends a scenario, so the notes that only the file has are the latest.
func (b *notebook) take(t *stepsdk.T) ([]note, error) {
	lines, sessionErr := b.inSession(t)
	written, fileErr := os.ReadFile(b.path(t))
	if fileErr == nil {
		fileErr = os.Remove(b.path(t))
	}
	if errors.Is(fileErr, fs.ErrNotExist) {
		fileErr = nil
	}
	b.sealed.Delete(t)
	errs := []error{sessionErr, fileErr}
	var notes []note
	for _, line := range slices.Concat(lines, strings.Fields(string(written))) {
		n, err := b.unseal(t, line)
		if err != nil {
			errs = append(errs, fmt.Errorf("an undo was not run, as its note cannot be read: %w", err))
			continue
		}
		if !slices.ContainsFunc(notes, func(other note) bool { return other.ID == n.ID }) {
			notes = append(notes, n)
		}
	}
	return notes, errors.Join(errs...)
}

func (b *notebook) unseal(t *stepsdk.T, line string) (note, error) {
	var n note
	aead, err := b.cipher(t)
	if err != nil {
		return n, err
	}
	sealed, err := base64.StdEncoding.DecodeString(line)
	if err != nil {
		return n, err
	}
	plain, err := aead.Open(nil, nil, sealed, nil)
	if err != nil {
		return n, err
	}
	err = json.Unmarshal(plain, &n)
	return n, err
}
