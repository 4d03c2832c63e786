package record

import (
	"context"
	"errors"
	"fmt"

	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// ErrTaken says that a name is in use.
var ErrTaken = errors.New("the name is taken")

// ErrLast says that a change would leave a project with no member, or the server with no administrator.
var ErrLast = errors.New("somebody has to remain")

const userColumns = `name, administrator, disabled, password <> '', identity IS NOT NULL`

var userFields = fresh(func(u *apiv1.User) []any {
	return []any{&u.Name, &u.Administrator, &u.Disabled, &u.HasPassword, &u.SingleSignOn}
})

// User returns a user with their teams.
func (s *Store) User(ctx context.Context, name string) (*apiv1.User, error) {
	var user *apiv1.User
	if err := selectOne(ctx, s.reader, userFields(&user), `SELECT `+userColumns+` FROM users WHERE name = $1`, name); err != nil {
		return nil, err
	}
	return user, s.addTeams(ctx, user)
}

func (s *Store) addTeams(ctx context.Context, user *apiv1.User) (err error) {
	user.Teams, err = selectAll(ctx, s.reader, column[string], `SELECT team FROM team_people WHERE person = $1 ORDER BY team`, user.GetName())
	return err
}

// Users returns up to n users whose names come after one: those of a team, or for "" all.
func (s *Store) Users(ctx context.Context, team, after string, n int) ([]*apiv1.User, error) {
	users, err := selectAll(ctx, s.reader, userFields, `SELECT `+userColumns+` FROM users
		WHERE name > $2 AND ($1 = '' OR name IN (SELECT person FROM team_people WHERE team = $1)) ORDER BY name LIMIT $3`, team, after, n)
	for _, user := range users {
		err = errors.Join(err, s.addTeams(ctx, user))
	}
	return users, err
}

// Password returns the hash of a user's password. It is empty for one who has none, is disabled or does not exist.
func (s *Store) Password(ctx context.Context, name string) (hash string, err error) {
	err = selectOne(ctx, s.reader, column(&hash), `SELECT coalesce(max(password), '') FROM users WHERE name = $1 AND disabled = 0`, name)
	return hash, err
}

// SetPassword also ends the user's sessions, but for one.
func (s *Store) SetPassword(name, hash string, keep int64) error {
	return s.library.write(func(c *connection) error { return s.setPassword(c, name, hash, keep) })
}

func (s *Store) setPassword(c *connection, name, hash string, keep int64) error {
	return firstError(
		func() error {
			return c.must(ErrNotFound, `UPDATE users SET password = $2 WHERE name = $1 AND disabled = 0`, name, hash)
		},
		func() error {
			return c.do(`DELETE FROM tokens WHERE person = $1 AND kind IN ($2, $3) AND id <> $4`, name, Session, Connect, keep)
		},
		func() error { return s.note(c, name, "set password", "", name) })
}

// reset also undoes what somebody who had got into the account may have left there.
func (s *Store) reset(c *connection, name, hash string) error {
	return firstError(
		func() error { return s.setPassword(c, name, hash, 0) },
		func() error { return c.do(`UPDATE users SET identity = NULL WHERE name = $1`, name) },
		func() error {
			return c.do(`DELETE FROM tokens WHERE person = $1 OR kind = $2 AND subject = $1`, name, Reset)
		})
}

const anAdministrator = `SELECT 1 FROM users WHERE administrator = 1 AND disabled = 0`

// HasAdministrator says whether anybody can manage the users.
func (s *Store) HasAdministrator(ctx context.Context) (found bool, err error) {
	err = selectOne(ctx, s.reader, column(&found), `SELECT EXISTS (`+anAdministrator+`)`)
	return found, err
}

// UpdateUser changes what the request sets.
func (s *Store) UpdateUser(r *apiv1.UpdateUserRequest, by string) error {
	return s.library.write(func(c *connection) error {
		var administrator, disabled bool
		if err := selectOne(context.Background(), c, []any{&administrator, &disabled}, `SELECT administrator, disabled FROM users WHERE name = $1`, r.GetName()); err != nil {
			return err
		}
		if r.Administrator != nil {
			administrator = r.GetAdministrator()
		}
		if r.Disabled != nil {
			disabled = r.GetDisabled()
		}
		return firstError(
			func() error {
				return c.do(`UPDATE users SET administrator = $2, disabled = $3 WHERE name = $1`, r.GetName(), administrator, disabled)
			},
			func() error { return c.require(ErrLast, anAdministrator) },
			func() error {
				return c.do(`DELETE FROM tokens WHERE person = $1 AND ($2 = 1 OR $3 = 0 AND kind = $4)`, r.GetName(), disabled, administrator, Reset)
			},
			func() error {
				return s.note(c, by, "changed user", "", fmt.Sprintf("%s: administrator %t, disabled %t", r.GetName(), administrator, disabled))
			})
	})
}

func checkUser(c *connection, name string) error {
	return c.require(fmt.Errorf("user %q: %w", name, ErrNotFound), `SELECT 1 FROM users WHERE name = $1`, name)
}

// SetTeamPerson says whether a user is one of a team's people.
func (s *Store) SetTeamPerson(team, name string, in bool, by string) error {
	return s.library.write(func(c *connection) error {
		query := `DELETE FROM team_people WHERE person = $1 AND team = $2`
		action := "removed from team "
		if in {
			query = `INSERT INTO team_people (person, team) VALUES ($1, $2) ON CONFLICT DO NOTHING`
			action = "added to team "
		}
		return firstError(
			func() error { return checkUser(c, name) },
			func() error { return c.do(query, name, team) },
			func() error { return s.note(c, by, action+team, "", name) })
	})
}

func (s *Store) addUser(c *connection, who Newcomer) error {
	err := c.must(ErrTaken, `INSERT INTO users (name, password, identity) VALUES ($1, $2, nullif($3, '')) ON CONFLICT DO NOTHING`, who.Name, who.Password, who.Identity)
	if err != nil {
		return err
	}
	return s.note(c, who.Name, "made account", "", who.Name)
}

// AddUser makes the account of somebody who needs no invitation.
func (s *Store) AddUser(who Newcomer) error {
	return s.library.write(func(c *connection) error {
		return firstError(func() error { return s.addUser(c, who) }, func() error { return s.addToken(c, who.Token) })
	})
}

// Identified returns the user whom OpenID Connect knows by an identity.
func (s *Store) Identified(ctx context.Context, identity string) (user *apiv1.User, err error) {
	err = selectOne(ctx, s.reader, userFields(&user), `SELECT `+userColumns+` FROM users WHERE identity = $1`, identity)
	return user, err
}

// SetIdentity lets a user who has no identity sign in through OpenID Connect. It uses up their [Connect] token with a hash.
func (s *Store) SetIdentity(name, identity, hash string) error {
	return s.library.write(func(c *connection) error {
		return firstError(
			func() error {
				return c.must(ErrNotFound, `DELETE FROM tokens WHERE hash = $1 AND kind = $2 AND person = $3 AND expires > $4`, hash, Connect, name, s.Now())
			},
			func() error {
				return c.must(ErrTaken, `UPDATE users SET identity = $2 WHERE name = $1 AND identity IS NULL AND NOT EXISTS (SELECT 1 FROM users WHERE identity = $2)`, name, identity)
			},
			func() error { return s.note(c, name, "connected single sign-on", "", name) })
	})
}
