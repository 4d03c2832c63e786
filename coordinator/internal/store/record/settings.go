package record

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
)

// Identity returns a name that this record alone has, for its coordinators to find each other by.
func (s *Store) Identity() (id string, err error) {
	err = s.library.write(func(c *connection) error {
		if err := c.do(`INSERT INTO settings (name, value) VALUES ('identity', $1) ON CONFLICT DO NOTHING`, []byte(strings.ToLower(rand.Text()[:16]))); err != nil {
			return err
		}
		return selectOne(context.Background(), c, column(&id), `SELECT value FROM settings WHERE name = 'identity'`)
	})
	return id, err
}

// CheckKey refuses a key for secrets that is not the one of the other coordinators, or of the unfinished runs.
func (s *Store) CheckKey() error {
	own, err := s.vault.Seal("")
	if err != nil {
		return err
	}
	return s.library.write(func(c *connection) error {
		samples, err := selectAll(context.Background(), c, column[[]byte], `SELECT * FROM (
			SELECT value FROM settings WHERE name = 'key' AND $2 > 1
			UNION ALL SELECT secrets FROM runs WHERE closed = 0 AND served = 1 AND secrets IS NOT NULL
			UNION ALL SELECT secrets FROM scenarios WHERE `+inScope+` AND secrets IS NOT NULL) AS samples LIMIT 1`, Served, s.Servers())
		if err != nil {
			return err
		}
		if samples != nil && s.vault.Open(samples[0], new(any)) != nil {
			return errors.New("STEPMESH_KEY is not the key of the other coordinators, or of the runs that are unfinished")
		}
		return c.do(`INSERT INTO settings (name, value) VALUES ('key', $1) ON CONFLICT (name) DO UPDATE SET value = excluded.value`, own)
	})
}
