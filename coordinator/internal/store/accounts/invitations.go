package accounts

import (
	"context"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/audit"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

// Newcomer is who uses up an invitation.
type Newcomer struct {
	Name string
	// Password is a hash, and Identity is from OpenID Connect. With neither, the user exists already.
	Password, Identity string
	// Token, unless it is nil, is given to them.
	Token *Token
}

// Join uses up the invitation with a hash. If anything fails, the invitation stays.
func (u *Users) Join(hash string, who Newcomer) error {
	return u.db.General.Write(func(tx *database.Tx) error {
		invitation, err := selectToken(context.Background(), tx, hash, u.db.Now())
		if err != nil {
			return err
		}
		if err := tx.Do(`DELETE FROM tokens WHERE id = $1`, invitation.ID); err != nil {
			return err
		}
		if err := admit(tx, invitation, who); err != nil {
			return err
		}
		if err := grant(tx, invitation, who.Name); err != nil {
			return err
		}
		if who.Token == nil {
			return nil
		}
		return addToken(tx, who.Token)
	})
}

func admit(tx *database.Tx, invitation Token, who Newcomer) error {
	if invitation.Kind == Reset {
		return resetAccount(tx, invitation.Subject, who.Password)
	}
	if who.Password == "" && who.Identity == "" {
		return nil
	}
	return addUser(tx, who)
}

func grant(tx *database.Tx, invitation Token, name string) error {
	switch {
	case invitation.Kind == SetUp || invitation.Kind == Rescue:
		if err := tx.Do(`UPDATE users SET administrator = 1 WHERE name = $1`, name); err != nil {
			return err
		}
		if err := tx.Do(`DELETE FROM tokens WHERE kind = $1`, SetUp); err != nil {
			return err
		}
		return audit.Note(tx, name, "became administrator", "", name)
	case invitation.Kind == Invitation && invitation.Subject != "":
		// An invitation never lowers a role.
		err := tx.Do(`INSERT INTO members (project, person, role) VALUES ($1, $2, $3)
			ON CONFLICT (project, person) DO UPDATE SET role = excluded.role WHERE members.role < excluded.role`, invitation.Subject, name, invitation.Role)
		if err != nil {
			return err
		}
		return audit.Note(tx, name, "joined as "+invitation.Role.Name(), invitation.Subject, "invited by "+invitation.Person)
	}
	return nil
}
