package record

import (
	"cmp"
	"context"
	"errors"
	"time"

	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// The kinds of token. The first two stand for their user, and the others can be used once.
const (
	Personal = "personal"
	Session  = "session"
	// Invitation makes an account, and adds its user to a project if it has one.
	Invitation = "invitation"
	// Reset sets a user's password, and takes away every other way into the account.
	Reset = "reset"
	// Connect lets a user who has just given their password connect an identity.
	Connect = "connect"
	// SetUp makes the first administrator, and Rescue another.
	SetUp  = "set-up"
	Rescue = "rescue"
)

// Token is what a secret stands for.
type Token struct {
	ID         int64
	Hash, Kind string
	// Person is whose token it is, or who made the invitation.
	Person string
	// Subject is a token's name, the project of an invitation, or the user of a reset.
	Subject       string
	Role          apiv1.Role
	Expires, Used time.Time
}

// MaxTokens bounds the tokens, sessions and invitations of one user.
const MaxTokens = 1000

// ErrTooMany says that a limit has been reached.
var ErrTooMany = errors.New("there are too many already")

// AddToken stores a token, and sets its id.
func (s *Store) AddToken(t *Token) error {
	return s.library.write(func(c *connection) error { return s.addToken(c, t) })
}

func (s *Store) addToken(c *connection, t *Token) error {
	action := "made token"
	project := ""
	subject := t.Subject
	switch t.Kind {
	case Session:
		action = "signed in"
	case Invitation:
		action = "made an invitation for a"
		project = t.Subject
		subject = roleNames[t.Role]
		subject = cmp.Or(subject, "newcomer")
	case Connect:
		action = "began to connect single sign-on"
	case Reset, SetUp, Rescue:
		action = "made " + t.Kind + " link"
	}
	return firstError(
		func() error { return c.do(`DELETE FROM tokens WHERE person = $1 AND expires < $2`, t.Person, s.Now()) },
		func() error {
			return c.require(ErrTooMany, `SELECT 1 WHERE (SELECT count(*) FROM tokens WHERE person = $1 AND kind = $2) < $3`, t.Person, t.Kind, MaxTokens)
		},
		func() error {
			return selectOne(context.Background(), c, column(&t.ID), `INSERT INTO tokens (hash, kind, person, subject, role, created, expires)
				VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING id`, t.Hash, t.Kind, t.Person, t.Subject, t.Role, s.Now(), t.Expires)
		},
		func() error { return s.note(c, t.Person, action, project, subject) })
}

// Token returns the token with a hash, unless it has expired.
func (s *Store) Token(ctx context.Context, hash string) (*Token, error) {
	return s.token(ctx, s.reader, hash)
}

func (s *Store) token(ctx context.Context, from source, hash string) (*Token, error) {
	t := &Token{Hash: hash}
	return t, selectOne(ctx, from, []any{&t.ID, &t.Kind, &t.Person, &t.Subject, &t.Role, moment(&t.Expires), moment(&t.Used)},
		`SELECT id, kind, person, subject, role, expires, used FROM tokens WHERE hash = $1 AND expires > $2`, hash, s.Now())
}

// TokenUsed notes that a token was used now.
func (s *Store) TokenUsed(id int64) error {
	return s.library.exec(`UPDATE tokens SET used = $2 WHERE id = $1`, id, s.Now())
}

// Tokens returns up to n of a user's tokens and sessions, whose ids come after one.
func (s *Store) Tokens(ctx context.Context, person string, after int64, n int) ([]*apiv1.Token, error) {
	return selectAll(ctx, s.reader, fresh(func(t *apiv1.Token) []any {
		return []any{&t.Id, &t.Name, stamp(&t.Created), stamp(&t.Expires), stamp(&t.LastUsed), &t.Session}
	}), `SELECT id, subject, created, expires, used, kind = $2 FROM tokens WHERE person = $1 AND kind IN ($2, $3) AND expires > $4 AND id > $5 ORDER BY id LIMIT $6`,
		person, Session, Personal, s.Now(), after, n)
}

// RevokeToken deletes one of a user's tokens.
func (s *Store) RevokeToken(person string, id int64) error {
	return s.library.write(func(c *connection) error {
		var name string
		if err := selectOne(context.Background(), c, column(&name), `DELETE FROM tokens WHERE person = $1 AND id = $2 RETURNING subject`, person, id); err != nil {
			return err
		}
		return s.note(c, person, "revoked token", "", name)
	})
}

// Newcomer is who uses up an invitation.
type Newcomer struct {
	Name string
	// Password is a hash, and Identity is from OpenID Connect. With neither, the user exists already.
	Password, Identity string
	// Token, unless it is nil, is given to them.
	Token *Token
}

// Join uses up the invitation with a hash. If anything fails, the invitation stays.
func (s *Store) Join(hash string, who Newcomer) error {
	return s.library.write(func(c *connection) error {
		invitation, err := s.token(context.Background(), c, hash)
		if err != nil {
			return err
		}
		return firstError(
			func() error { return c.do(`DELETE FROM tokens WHERE id = $1`, invitation.ID) },
			func() error { return s.admitNewcomer(c, invitation, who) },
			func() error { return s.grant(c, invitation, who.Name) },
			func() error {
				if who.Token == nil {
					return nil
				}
				return s.addToken(c, who.Token)
			})
	})
}

func (s *Store) admitNewcomer(c *connection, invitation *Token, who Newcomer) error {
	switch {
	case invitation.Kind == Reset:
		return s.reset(c, invitation.Subject, who.Password)
	case who.Password+who.Identity == "":
		return nil
	}
	return s.addUser(c, who)
}

func (s *Store) grant(c *connection, invitation *Token, name string) error {
	switch {
	case invitation.Kind == SetUp || invitation.Kind == Rescue:
		return firstError(
			func() error { return c.do(`UPDATE users SET administrator = 1 WHERE name = $1`, name) },
			func() error { return c.do(`DELETE FROM tokens WHERE kind = $1`, SetUp) },
			func() error { return s.note(c, name, "became administrator", "", name) })
	case invitation.Kind == Invitation && invitation.Subject != "":
		// An invitation never lowers a role.
		err := c.do(`INSERT INTO members (project, person, role) VALUES ($1, $2, $3)
			ON CONFLICT (project, person) DO UPDATE SET role = excluded.role WHERE members.role < excluded.role`, invitation.Subject, name, invitation.Role)
		if err != nil {
			return err
		}
		return s.note(c, name, "joined as "+roleNames[invitation.Role], invitation.Subject, "invited by "+invitation.Person)
	}
	return nil
}
