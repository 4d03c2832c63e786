package record

import (
	"context"
	"errors"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// manifestKey has the team in it, so that no team can stand in for another by claiming its hash.
func manifestKey(m *registry.Manifest) string { return m.GetTeam() + "/" + m.Hash }

func insertBlob(c *connection, hash string, data []byte) error {
	return c.do(`INSERT INTO blobs (hash, data) VALUES ($1, $2) ON CONFLICT DO NOTHING`, hash, append([]byte{}, data...))
}

func insertText(c *connection, content string) (hash string, err error) {
	hash = text.Hash(content)
	return hash, insertBlob(c, hash, []byte(content))
}

func insertManifest(c *connection, m *registry.Manifest) error {
	err := selectOne(context.Background(), c, column(new(int)), `SELECT 1 FROM blobs WHERE hash = $1`, manifestKey(m))
	if !errors.Is(err, ErrNotFound) {
		return err
	}
	encoded, err := proto.Marshal(m.Manifest)
	if err != nil {
		return err
	}
	return insertBlob(c, manifestKey(m), encoded)
}

func (s *Store) manifest(ctx context.Context, key string) (*registry.Manifest, error) {
	var encoded []byte
	if err := selectOne(ctx, s.reader, column(&encoded), `SELECT data FROM blobs WHERE hash = $1`, key); err != nil {
		return nil, err
	}
	m, err := registry.ParseManifest(encoded)
	if err == nil {
		_, m.Hash, _ = strings.Cut(key, "/")
	}
	return m, err
}

// Manifests returns the catalog that a run was planned against.
func (s *Store) Manifests(ctx context.Context, run *recordv1.Run) ([]*registry.Manifest, error) {
	manifests := make([]*registry.Manifest, len(run.GetManifestHashes()))
	for i, key := range run.GetManifestHashes() {
		var err error
		manifests[i], err = s.manifest(ctx, key)
		if err != nil {
			return nil, err
		}
	}
	return manifests, nil
}

// Saw remembers who answered at some fixed addresses.
func (s *Store) Saw(at map[string]*registry.Manifest) error {
	return s.library.write(func(c *connection) error {
		for address, m := range at {
			if err := insertManifest(c, m); err != nil {
				return err
			}
			_, err := c.exec(`INSERT INTO addresses (address, hash) VALUES ($1, $2)
				ON CONFLICT (address) DO UPDATE SET hash = excluded.hash WHERE addresses.hash <> excluded.hash`, address, manifestKey(m))
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// LastSeen returns who last answered at a fixed address, or nil if that is not known.
func (s *Store) LastSeen(ctx context.Context, address string) *registry.Manifest {
	var key string
	if selectOne(ctx, s.reader, column(&key), `SELECT hash FROM addresses WHERE address = $1`, address) != nil {
		return nil
	}
	m, _ := s.manifest(ctx, key)
	return m
}
