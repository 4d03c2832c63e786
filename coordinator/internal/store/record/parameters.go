package record

import (
	"context"
	"maps"

	"github.com/stepmesh/stepmesh/internal/mask"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// sealParameters leaves in a run only what may be shown of its parameters. It returns their real values, encrypted, to be kept until the run ends.
func (s *Store) sealParameters(run *recordv1.Run) (sealed []byte, err error) {
	secrets, named := mask.HideParameters(run.GetParameters())
	maps.Copy(secrets, named)
	if len(secrets) == 0 || run.GetPublished() {
		return nil, nil
	}
	if len(named) > 0 && run.GetServed() {
		run.SealedParameters, err = s.vault.Seal(named)
		if err != nil {
			return nil, err
		}
	}
	return s.vault.Seal(secrets)
}

// NamedParameters returns the real values of those parameters of a served run that are not secret, but are shown with a credential hidden.
func (s *Store) NamedParameters(ctx context.Context, id int64) (named map[string]string, err error) {
	run := &recordv1.Run{}
	if err := selectOne(ctx, s.reader, []any{message{run}}, `SELECT spec FROM runs WHERE id = $1`, id); err != nil {
		return nil, err
	}
	err = s.vault.Open(run.GetSealedParameters(), &named)
	return named, err
}
