package queue

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

// Identity returns a name that this record alone has, for its coordinators to find each other by.
func (s *Coordinators) Identity() (id string, err error) {
	err = s.db.General.Write(func(tx *database.Tx) error {
		if err := tx.Do(`INSERT INTO settings (name, value) VALUES ('identity', $1) ON CONFLICT DO NOTHING`, []byte(strings.ToLower(rand.Text()[:16]))); err != nil {
			return err
		}
		return database.SelectOne(context.Background(), tx, database.Column(&id), `SELECT value FROM settings WHERE name = 'identity'`)
	})
	return id, err
}

// CheckKey refuses a key for secrets that is not the one of the other coordinators.
func (s *Coordinators) CheckKey() error {
	own, err := s.db.Vault.Seal("")
	if err != nil {
		return err
	}
	return s.db.General.Write(func(tx *database.Tx) error {
		samples, err := database.SelectAll(context.Background(), tx, database.Column[[]byte], `SELECT value FROM settings WHERE name = 'key' AND $1 > 1`, s.Servers())
		if err != nil {
			return err
		}
		if samples != nil && s.db.Vault.Open(samples[0], new(any)) != nil {
			return errors.New("STEPMESH_KEY is not the key of the other coordinators")
		}
		return tx.Do(`INSERT INTO settings (name, value) VALUES ('key', $1) ON CONFLICT (name) DO UPDATE SET value = excluded.value`, own)
	})
}
