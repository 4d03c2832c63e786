package blobs

import (
	"context"
	"errors"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// ManifestKey is what a manifest is stored under. It has the team in it, so that no team can stand in for another by claiming its hash.
func ManifestKey(m *registry.Manifest) string { return m.GetTeam() + "/" + m.Hash }

// InsertManifest stores a manifest, unless it is there.
func InsertManifest(tx *database.Tx, m *registry.Manifest) error {
	err := database.SelectOne(context.Background(), tx, database.Column(new(int)), `SELECT 1 FROM blobs WHERE hash = $1`, ManifestKey(m))
	if !errors.Is(err, database.ErrNotFound) {
		return err
	}
	encoded, err := proto.Marshal(m.Manifest)
	if err != nil {
		return err
	}
	return insertBlob(tx, ManifestKey(m), encoded)
}

// Manifests reads the stored manifests.
type Manifests struct{ db *database.DB }

// NewManifests returns those in a database.
func NewManifests(db *database.DB) *Manifests { return &Manifests{db} }

func (s *Manifests) read(ctx context.Context, key string) (*registry.Manifest, error) {
	var encoded []byte
	if err := database.SelectOne(ctx, s.db.Reader, database.Column(&encoded), `SELECT data FROM blobs WHERE hash = $1`, key); err != nil {
		return nil, err
	}
	m, err := registry.ParseManifest(encoded)
	if err != nil {
		return nil, err
	}
	_, m.Hash, _ = strings.Cut(key, "/")
	return m, nil
}

// OfRun returns the catalog that a run was planned against.
func (s *Manifests) OfRun(ctx context.Context, run *recordv1.Run) ([]*registry.Manifest, error) {
	manifests := make([]*registry.Manifest, len(run.GetManifestHashes()))
	for i, key := range run.GetManifestHashes() {
		var err error
		manifests[i], err = s.read(ctx, key)
		if err != nil {
			return nil, err
		}
	}
	return manifests, nil
}

// TeamVersions returns the teams of a run's catalog, each with the versions that its manifests state. It is quicker than [Manifests.OfRun].
func TeamVersions(ctx context.Context, from database.Source, run *recordv1.Run) (map[string][]string, error) {
	versions := map[string][]string{}
	for _, key := range run.GetManifestHashes() {
		m := &stepv1.Manifest{}
		if err := database.SelectOne(ctx, from, []any{database.Message(m)}, `SELECT data FROM blobs WHERE hash = $1`, key); err != nil {
			return nil, err
		}
		versions[m.GetTeam()] = append(versions[m.GetTeam()], m.GetVersion())
	}
	return versions, nil
}

// Saw remembers who answered at some fixed addresses.
func (s *Manifests) Saw(at map[string]*registry.Manifest) error {
	return s.db.General.Write(func(tx *database.Tx) error {
		for address, m := range at {
			if err := InsertManifest(tx, m); err != nil {
				return err
			}
			_, err := tx.Exec(`INSERT INTO addresses (address, hash) VALUES ($1, $2)
				ON CONFLICT (address) DO UPDATE SET hash = excluded.hash WHERE addresses.hash <> excluded.hash`, address, ManifestKey(m))
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// LastSeen returns who last answered at a fixed address, or nil if that is not known.
func (s *Manifests) LastSeen(ctx context.Context, address string) *registry.Manifest {
	var key string
	if database.SelectOne(ctx, s.db.Reader, database.Column(&key), `SELECT hash FROM addresses WHERE address = $1`, address) != nil {
		return nil
	}
	m, _ := s.read(ctx, key)
	return m
}
