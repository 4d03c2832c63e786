// Package vault encrypts secrets for storing. Its key is outside the data folder, so that a
// copy of that folder gives none of them away. It touches only the key's file.
package vault

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

const minKeyLength = 24

// ErrOtherKey says that the key is not the one that some secrets were sealed with.
var ErrOtherKey = errors.New("the run's secrets were encrypted with another key; use the STEPMESH_KEY, or the user, that started it. " +
	"If that key is lost, give the run up with 'stepmesh resume RUN --cancel', or on a shared coordinator 'stepmesh cancel RUN'")

// Vault looks for its key only when there is a secret. Its zero value is ready for use.
type Vault struct {
	once sync.Once
	aead cipher.AEAD
	err  error

	// spare stands in where there is no key, for what is needed only briefly. It dies with the process.
	spareOnce sync.Once
	spare     cipher.AEAD
	spareErr  error
}

func (v *Vault) cipher() (cipher.AEAD, error) {
	v.once.Do(func() {
		v.aead, v.err = newCipher()
		if v.err != nil {
			v.err = fmt.Errorf("secrets are stored encrypted, and there is no key; set STEPMESH_KEY: %w", v.err)
		}
	})
	return v.aead, v.err
}

func newCipher() (cipher.AEAD, error) {
	key, err := readKey()
	if err != nil {
		return nil, err
	}
	if len(key) < minKeyLength {
		return nil, fmt.Errorf("a key needs at least %d random characters", minKeyLength)
	}
	return cipherOf(key)
}

func cipherOf(key string) (cipher.AEAD, error) {
	sum := sha256.Sum256([]byte(key))
	block, err := aes.NewCipher(sum[:])
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

func readKey() (string, error) {
	if key := os.Getenv("STEPMESH_KEY"); key != "" {
		return strings.TrimSpace(key), nil
	}
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "stepmesh", "key")
	key, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		err = createKey(path)
		if err == nil {
			key, err = os.ReadFile(path)
		}
	}
	return strings.TrimSpace(string(key)), err
}

// createKey links a finished file into place, so that of two commands that do this at once, both get the same key.
func createKey(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "key-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(rand.Text() + rand.Text() + "\n")
	err = errors.Join(err, draft.Sync(), draft.Close())
	if err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); !errors.Is(err, os.ErrExist) {
		return err
	}
	return nil
}

// Seal encrypts the JSON of a value.
func (v *Vault) Seal(secrets any) ([]byte, error) {
	aead, err := v.cipher()
	if err != nil {
		return nil, err
	}
	plain, err := json.Marshal(secrets)
	return aead.Seal(nil, nil, plain, nil), err
}

// Open decrypts into secrets, and leaves that alone if nothing is sealed.
func (v *Vault) Open(sealed []byte, secrets any) error {
	if len(sealed) == 0 {
		return nil
	}
	aead, err := v.cipher()
	if err != nil {
		return err
	}
	plain, err := aead.Open(nil, nil, sealed, nil)
	if err != nil {
		return ErrOtherKey
	}
	return json.Unmarshal(plain, secrets)
}

func (v *Vault) anyCipher() (cipher.AEAD, error) {
	if aead, err := v.cipher(); err == nil {
		return aead, nil
	}
	v.spareOnce.Do(func() { v.spare, v.spareErr = cipherOf(rand.Text()) })
	return v.spare, v.spareErr
}

// SealBriefly encrypts what only may hold a secret. Without a key it still does, and then only this process can open it.
func (v *Vault) SealBriefly(plain []byte) ([]byte, error) {
	aead, err := v.anyCipher()
	if err != nil {
		return nil, err
	}
	return aead.Seal(nil, nil, plain, nil), nil
}

// OpenBriefly decrypts that, or returns nil if it cannot.
func (v *Vault) OpenBriefly(sealed []byte) []byte {
	aead, err := v.anyCipher()
	if err != nil {
		return nil
	}
	plain, _ := aead.Open(nil, nil, sealed, nil)
	return plain
}
