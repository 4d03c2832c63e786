package access

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/crypto/bcrypt"
	"golang.org/x/text/unicode/norm"
)

// NewSecret returns the secret of a token, which scanners can tell by its start, and its hash.
func NewSecret() (secret, hash string) {
	secret = "stepmesh_" + strings.ToLower(rand.Text())
	return secret, Hash(secret)
}

// Hash is all that is stored of a token's secret.
func Hash(secret string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.TrimSpace(secret))))
}

var validName = regexp.MustCompile(`^[a-z0-9][a-z0-9._+@'-]{0,99}$`)

// The names that the log of events has for Stepmesh's own doings. No user can have one.
const (
	Schedule = "(schedule)"
	Operator = "(operator)"
)

// Name returns a user's name as it is stored.
func Name(typed string) string { return strings.ToLower(strings.TrimSpace(typed)) }

// CheckName reports why a new user cannot have a name.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return errors.New("a user's name is an e-mail address, or up to 100 letters from a to z, digits, dots and hyphens")
	}
	return nil
}

const (
	minPassword = 10
	// maxPassword is bcrypt's limit, in bytes.
	maxPassword = 72
)

// hashing leaves processor time for the runs, however many try to sign in.
var hashing = make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2))

// HashPassword checks a new password, and returns what is stored of it.
func HashPassword(password string) (string, error) {
	password = norm.NFKC.String(password)
	if utf8.RuneCountInString(password) < minPassword || len(password) > maxPassword {
		return "", fmt.Errorf("a password has at least %d characters, and at most %d bytes", minPassword, maxPassword)
	}
	hashing <- struct{}{}
	defer func() { <-hashing }()
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.DefaultCost)
	return string(hash), err
}

var decoy = sync.OnceValue(func() string {
	hash, _ := HashPassword(rand.Text())
	return hash
})

// Matches takes as long for a user who has no hash, so that its time does not tell who exists.
func Matches(hash, password string) bool {
	if hash == "" {
		hash = decoy()
	}
	hashing <- struct{}{}
	defer func() { <-hashing }()
	return bcrypt.CompareHashAndPassword([]byte(hash), []byte(norm.NFKC.String(password))) == nil
}
