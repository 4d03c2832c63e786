package accounts

import (
	"cmp"
	"context"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/audit"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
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
	Subject                string
	Role                   Role
	Created, Expires, Used time.Time
}

// MaxTokens bounds the tokens, sessions and invitations of one user.
const MaxTokens = 1000

// Tokens keeps the tokens, sessions and invitations.
type Tokens struct{ db *database.DB }

// NewTokens returns those in a database.
func NewTokens(db *database.DB) *Tokens { return &Tokens{db} }

// Add stores a token, and sets its id.
func (s *Tokens) Add(t *Token) error {
	return s.db.General.Write(func(tx *database.Tx) error { return addToken(tx, t) })
}

func addToken(tx *database.Tx, t *Token) error {
	if err := tx.Do(`DELETE FROM tokens WHERE person = $1 AND expires < $2`, t.Person, tx.Now()); err != nil {
		return err
	}
	if err := tx.Require(database.ErrTooMany, `SELECT 1 WHERE (SELECT count(*) FROM tokens WHERE person = $1 AND kind = $2) < $3`, t.Person, t.Kind, MaxTokens); err != nil {
		return err
	}
	t.Created = tx.Now()
	err := database.SelectOne(context.Background(), tx, database.Column(&t.ID), `INSERT INTO tokens (hash, kind, person, subject, role, created, expires)
		VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING id`, t.Hash, t.Kind, t.Person, t.Subject, t.Role, t.Created, t.Expires)
	if err != nil {
		return err
	}
	return noteToken(tx, t)
}

func noteToken(tx *database.Tx, t *Token) error {
	switch t.Kind {
	case Session:
		return audit.Note(tx, t.Person, "signed in", "", t.Subject)
	case Invitation:
		return audit.Note(tx, t.Person, "made an invitation for a", t.Subject, cmp.Or(t.Role.Name(), "newcomer"))
	case Connect:
		return audit.Note(tx, t.Person, "began to connect single sign-on", "", t.Subject)
	case Reset, SetUp, Rescue:
		return audit.Note(tx, t.Person, "made "+t.Kind+" link", "", t.Subject)
	}
	return audit.Note(tx, t.Person, "made token", "", t.Subject)
}

const tokenColumns = `id, hash, kind, person, subject, role, created, expires, used`

func tokenFields(t *Token) []any {
	return []any{&t.ID, &t.Hash, &t.Kind, &t.Person, &t.Subject, &t.Role, database.Time(&t.Created), database.Time(&t.Expires), database.Time(&t.Used)}
}

// Get returns the token with a hash, unless it has expired.
func (s *Tokens) Get(ctx context.Context, hash string) (Token, error) {
	return selectToken(ctx, s.db.Reader, hash, s.db.Now())
}

func selectToken(ctx context.Context, from database.Source, hash string, now time.Time) (Token, error) {
	var t Token
	err := database.SelectOne(ctx, from, tokenFields(&t), `SELECT `+tokenColumns+` FROM tokens WHERE hash = $1 AND expires > $2`, hash, now)
	return t, err
}

// MarkUsed notes that a token was used now.
func (s *Tokens) MarkUsed(id int64) error {
	return s.db.General.Exec(`UPDATE tokens SET used = $2 WHERE id = $1`, id, s.db.Now())
}

// List returns up to n of a user's personal tokens and sessions, whose ids come after one.
func (s *Tokens) List(ctx context.Context, person string, after int64, n int) ([]Token, error) {
	return database.SelectAll(ctx, s.db.Reader, tokenFields,
		`SELECT `+tokenColumns+` FROM tokens WHERE person = $1 AND kind IN ($2, $3) AND expires > $4 AND id > $5 ORDER BY id LIMIT $6`,
		person, Session, Personal, s.db.Now(), after, n)
}

// Revoke deletes one of a user's tokens.
func (s *Tokens) Revoke(person string, id int64) error {
	return s.db.General.Write(func(tx *database.Tx) error {
		var name string
		if err := database.SelectOne(context.Background(), tx, database.Column(&name), `DELETE FROM tokens WHERE person = $1 AND id = $2 RETURNING subject`, person, id); err != nil {
			return err
		}
		return audit.Note(tx, person, "revoked token", "", name)
	})
}
