// Package accounts keeps users, their teams, and their tokens, sessions and invitations. It sees only hashes of their secrets.
package accounts

import (
	"context"
	"fmt"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/audit"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

// User is somebody with an account.
type User struct {
	Name          string
	Administrator bool
	Disabled      bool
	HasPassword   bool
	// SingleSignOn says that they can sign in through OpenID Connect.
	SingleSignOn bool
	Teams        []string
}

const userColumns = `name, administrator, disabled, password <> '', identity IS NOT NULL`

func userFields(user *User) []any {
	return []any{&user.Name, &user.Administrator, &user.Disabled, &user.HasPassword, &user.SingleSignOn}
}

// Users keeps the accounts.
type Users struct{ db *database.DB }

// NewUsers returns those in a database.
func NewUsers(db *database.DB) *Users { return &Users{db} }

// Get returns a user with their teams.
func (u *Users) Get(ctx context.Context, name string) (User, error) {
	var user User
	err := database.SelectOne(ctx, u.db.Reader, userFields(&user), `SELECT `+userColumns+` FROM users WHERE name = $1`, name)
	if err != nil {
		return User{}, err
	}
	user.Teams, err = u.teamsOf(ctx, user.Name)
	return user, err
}

func (u *Users) teamsOf(ctx context.Context, name string) ([]string, error) {
	return database.SelectAll(ctx, u.db.Reader, database.Column[string], `SELECT team FROM team_people WHERE person = $1 ORDER BY team`, name)
}

// List returns up to n users whose names come after one: those of a team, or for "" all.
func (u *Users) List(ctx context.Context, team, after string, n int) ([]User, error) {
	users, err := database.SelectAll(ctx, u.db.Reader, userFields, `SELECT `+userColumns+` FROM users
		WHERE name > $2 AND ($1 = '' OR name IN (SELECT person FROM team_people WHERE team = $1)) ORDER BY name LIMIT $3`, team, after, n)
	if err != nil {
		return nil, err
	}
	for i := range users {
		users[i].Teams, err = u.teamsOf(ctx, users[i].Name)
		if err != nil {
			return nil, err
		}
	}
	return users, nil
}

// Password returns the hash of a user's password. It is empty for one who has none, is disabled or does not exist.
func (u *Users) Password(ctx context.Context, name string) (hash string, err error) {
	err = database.SelectOne(ctx, u.db.Reader, database.Column(&hash), `SELECT coalesce(max(password), '') FROM users WHERE name = $1 AND disabled = 0`, name)
	return hash, err
}

// SetPassword also ends the user's sessions, but for one.
func (u *Users) SetPassword(name, hash string, keep int64) error {
	return u.db.General.Write(func(tx *database.Tx) error { return setPassword(tx, name, hash, keep) })
}

func setPassword(tx *database.Tx, name, hash string, keep int64) error {
	if err := tx.Must(database.ErrNotFound, `UPDATE users SET password = $2 WHERE name = $1 AND disabled = 0`, name, hash); err != nil {
		return err
	}
	if err := tx.Do(`DELETE FROM tokens WHERE person = $1 AND kind IN ($2, $3) AND id <> $4`, name, Session, Connect, keep); err != nil {
		return err
	}
	return audit.Note(tx, name, "set password", "", name)
}

// resetAccount also undoes what somebody who had got into the account may have left there.
func resetAccount(tx *database.Tx, name, hash string) error {
	if err := setPassword(tx, name, hash, 0); err != nil {
		return err
	}
	if err := tx.Do(`UPDATE users SET identity = NULL WHERE name = $1`, name); err != nil {
		return err
	}
	return tx.Do(`DELETE FROM tokens WHERE person = $1 OR kind = $2 AND subject = $1`, name, Reset)
}

const anAdministrator = `SELECT 1 FROM users WHERE administrator = 1 AND disabled = 0`

// HasAdministrator says whether anybody can manage the users.
func (u *Users) HasAdministrator(ctx context.Context) (found bool, err error) {
	err = database.SelectOne(ctx, u.db.Reader, database.Column(&found), `SELECT EXISTS (`+anAdministrator+`)`)
	return found, err
}

// UserChange is a change to a user. What is nil stays as it is.
type UserChange struct {
	Name                    string
	Administrator, Disabled *bool
}

// Update changes a user, but leaves the server an administrator.
func (u *Users) Update(change UserChange, by string) error {
	return u.db.General.Write(func(tx *database.Tx) error {
		var administrator, disabled bool
		if err := database.SelectOne(context.Background(), tx, []any{&administrator, &disabled}, `SELECT administrator, disabled FROM users WHERE name = $1`, change.Name); err != nil {
			return err
		}
		if change.Administrator != nil {
			administrator = *change.Administrator
		}
		if change.Disabled != nil {
			disabled = *change.Disabled
		}
		if err := tx.Do(`UPDATE users SET administrator = $2, disabled = $3 WHERE name = $1`, change.Name, administrator, disabled); err != nil {
			return err
		}
		if err := tx.Require(database.ErrLast, anAdministrator); err != nil {
			return err
		}
		if err := tx.Do(`DELETE FROM tokens WHERE person = $1 AND ($2 = 1 OR $3 = 0 AND kind = $4)`, change.Name, disabled, administrator, Reset); err != nil {
			return err
		}
		return audit.Note(tx, by, "changed user", "", fmt.Sprintf("%s: administrator %t, disabled %t", change.Name, administrator, disabled))
	})
}

// CheckUser fails with [database.ErrNotFound] unless a user exists.
func CheckUser(tx *database.Tx, name string) error {
	return tx.Require(fmt.Errorf("user %q: %w", name, database.ErrNotFound), `SELECT 1 FROM users WHERE name = $1`, name)
}

// SetTeamPerson says whether a user is one of a team's people.
func (u *Users) SetTeamPerson(team, name string, in bool, by string) error {
	return u.db.General.Write(func(tx *database.Tx) error {
		query := `DELETE FROM team_people WHERE person = $1 AND team = $2`
		action := "removed from team "
		if in {
			query = `INSERT INTO team_people (person, team) VALUES ($1, $2) ON CONFLICT DO NOTHING`
			action = "added to team "
		}
		if err := CheckUser(tx, name); err != nil {
			return err
		}
		if err := tx.Do(query, name, team); err != nil {
			return err
		}
		return audit.Note(tx, by, action+team, "", name)
	})
}

func addUser(tx *database.Tx, who Newcomer) error {
	err := tx.Must(database.ErrTaken, `INSERT INTO users (name, password, identity) VALUES ($1, $2, nullif($3, '')) ON CONFLICT DO NOTHING`, who.Name, who.Password, who.Identity)
	if err != nil {
		return err
	}
	return audit.Note(tx, who.Name, "made account", "", who.Name)
}

// Add makes the account of somebody who needs no invitation.
func (u *Users) Add(who Newcomer) error {
	return u.db.General.Write(func(tx *database.Tx) error {
		if err := addUser(tx, who); err != nil {
			return err
		}
		return addToken(tx, who.Token)
	})
}

// Identified returns the user whom OpenID Connect knows by an identity, without their teams.
func (u *Users) Identified(ctx context.Context, identity string) (User, error) {
	var user User
	err := database.SelectOne(ctx, u.db.Reader, userFields(&user), `SELECT `+userColumns+` FROM users WHERE identity = $1`, identity)
	return user, err
}

// SetIdentity lets a user who has no identity sign in through OpenID Connect. It uses up their [Connect] token with a hash.
func (u *Users) SetIdentity(name, identity, hash string) error {
	return u.db.General.Write(func(tx *database.Tx) error {
		if err := tx.Must(database.ErrNotFound, `DELETE FROM tokens WHERE hash = $1 AND kind = $2 AND person = $3 AND expires > $4`, hash, Connect, name, u.db.Now()); err != nil {
			return err
		}
		if err := tx.Must(database.ErrTaken, `UPDATE users SET identity = $2 WHERE name = $1 AND identity IS NULL AND NOT EXISTS (SELECT 1 FROM users WHERE identity = $2)`, name, identity); err != nil {
			return err
		}
		return audit.Note(tx, name, "connected single sign-on", "", name)
	})
}
