// Package invitations makes the links by which people join a coordinator or a project, or set a new password.
// Its caller checks who may invite.
package invitations

import (
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/accounts"
	"github.com/stepmesh/stepmesh/internal/duration"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// Issuer makes invitations.
type Issuer struct {
	Tokens *accounts.Tokens
	Now    func() time.Time
	// URL is where people reach the coordinator.
	URL string
}

// Issue gives a token its code and its end, and stores it.
func (i *Issuer) Issue(t accounts.Token) (*apiv1.Invitation, error) {
	life := duration.Day
	if t.Kind == accounts.Invitation {
		life = 7 * duration.Day
	}
	code, hash := access.NewSecret()
	t.Hash = hash
	t.Expires = i.Now().Add(life)
	if err := i.Tokens.Add(&t); err != nil {
		return nil, err
	}
	// What follows # reaches no log of a proxy.
	return &apiv1.Invitation{Code: code, Url: i.URL + "/join#" + code, Expires: timestamppb.New(t.Expires)}, nil
}
