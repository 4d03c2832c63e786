// Package blobs stores each text and each manifest once, by its hash. It also knows which manifest was last seen at each fixed address.
package blobs

import (
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

func insertBlob(tx *database.Tx, hash string, data []byte) error {
	return tx.Do(`INSERT INTO blobs (hash, data) VALUES ($1, $2) ON CONFLICT DO NOTHING`, hash, append([]byte{}, data...))
}

// InsertText stores a text, and returns its hash.
func InsertText(tx *database.Tx, content string) (string, error) {
	hash := text.Hash(content)
	if err := insertBlob(tx, hash, []byte(content)); err != nil {
		return "", err
	}
	return hash, nil
}

// DeleteOrphans deletes the texts and manifests that nothing refers to.
func DeleteOrphans(tx *database.Tx) error {
	return tx.Do(`DELETE FROM blobs WHERE NOT EXISTS (SELECT 1 FROM sources WHERE sources.hash = blobs.hash)
		AND NOT EXISTS (SELECT 1 FROM sources WHERE sources.gherkin = blobs.hash)
		AND NOT EXISTS (SELECT 1 FROM revisions WHERE revisions.hash = blobs.hash)
		AND NOT EXISTS (SELECT 1 FROM marks WHERE mark = 'manifest:' || blobs.hash)
		AND hash NOT IN (SELECT hash FROM addresses)`)
}
