package runs

import (
	"context"
	"maps"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/internal/mask"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// sealParameters leaves in a run only what may be shown of its parameters. It returns their real values, encrypted, to be kept until the run ends.
func (r *Runs) sealParameters(run *recordv1.Run) (sealed []byte, err error) {
	secrets, named := mask.HideParameters(run.GetParameters())
	maps.Copy(secrets, named)
	if len(secrets) == 0 || run.GetPublished() {
		return nil, nil
	}
	if len(named) > 0 && run.GetServed() {
		run.SealedParameters, err = r.db.Vault.Seal(named)
		if err != nil {
			return nil, err
		}
	}
	return r.db.Vault.Seal(secrets)
}

// Unseal returns a run with the values of its secret parameters, for executing it.
func (r *Runs) Unseal(ctx context.Context, id int64) (*recordv1.Run, error) {
	run, err := r.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	var sealed []byte
	var secrets map[string]string
	if err := database.SelectOne(ctx, r.db.Reader, database.Column(&sealed), `SELECT secrets FROM runs WHERE id = $1`, id); err != nil {
		return nil, err
	}
	if err := r.db.Vault.Open(sealed, &secrets); err != nil {
		return nil, err
	}
	for name, value := range secrets {
		run.Parameters[name].Value = value
	}
	return run, nil
}

// NamedParameters returns the real values of those parameters of a served run that are not secret, but are shown with a credential hidden.
func (r *Runs) NamedParameters(ctx context.Context, id int64) (named map[string]string, err error) {
	run := &recordv1.Run{}
	if err := database.SelectOne(ctx, r.db.Reader, []any{database.Message(run)}, `SELECT spec FROM runs WHERE id = $1`, id); err != nil {
		return nil, err
	}
	err = r.db.Vault.Open(run.GetSealedParameters(), &named)
	return named, err
}
