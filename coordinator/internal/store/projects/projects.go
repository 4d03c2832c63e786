// Package projects keeps what belongs to a project and is no run: its members, files, run definitions and quarantines.
// Deleting a project is in package retention, since its runs go with it.
package projects

import (
	"context"
	"fmt"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/accounts"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/audit"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

// MaxProjects bounds the projects of a user who creates another.
const MaxProjects = 1000

// Project is a project, with one user's role in it.
type Project struct {
	Name string
	Role accounts.Role
}

// Member is a user, with their role in one project.
type Member struct {
	User string
	Role accounts.Role
}

// Projects keeps the projects and their members.
type Projects struct{ db *database.DB }

// New returns those in a database.
func New(db *database.DB) *Projects { return &Projects{db} }

// Create makes a project with one member.
func (s *Projects) Create(name, by string) error {
	return s.db.General.Write(func(tx *database.Tx) error {
		if err := tx.Require(database.ErrTooMany, `SELECT 1 WHERE (SELECT count(*) FROM members WHERE person = $1) < $2`, by, MaxProjects); err != nil {
			return err
		}
		if err := tx.Must(database.ErrTaken, `INSERT INTO projects (name) VALUES ($1) ON CONFLICT DO NOTHING`, name); err != nil {
			return err
		}
		if err := tx.Do(`INSERT INTO members (project, person, role) VALUES ($1, $2, $3)`, name, by, accounts.Member); err != nil {
			return err
		}
		return audit.Note(tx, by, "created project", name, name)
	})
}

// Check fails with [database.ErrNotFound] unless a project exists.
func Check(tx *database.Tx, name string) error {
	return tx.Require(fmt.Errorf("project %q: %w", name, database.ErrNotFound), `SELECT 1 FROM projects WHERE name = $1`, name)
}

// Role returns a user's role in a project, which is none if that does not exist.
func (s *Projects) Role(ctx context.Context, project, person string) (role accounts.Role, err error) {
	err = database.SelectOne(ctx, s.db.Reader, database.Column(&role), `SELECT coalesce(max(role), 0) FROM members WHERE project = $1 AND person = $2`, project, person)
	return role, err
}

// List returns up to n of a user's projects, whose names come after one.
func (s *Projects) List(ctx context.Context, person, after string, n int) ([]Project, error) {
	return database.SelectAll(ctx, s.db.Reader, func(p *Project) []any { return []any{&p.Name, &p.Role} },
		`SELECT project, role FROM members WHERE person = $1 AND project > $2 ORDER BY project LIMIT $3`, person, after, n)
}

// All returns every project, each with a user's role in it.
func (s *Projects) All(ctx context.Context, person string) ([]Project, error) {
	return database.SelectAll(ctx, s.db.Reader, func(p *Project) []any { return []any{&p.Name, &p.Role} },
		`SELECT name, coalesce(role, 0) FROM projects LEFT JOIN members ON project = name AND person = $1 ORDER BY name`, person)
}

// Members returns up to n of a project's members and viewers, whose names come after one.
func (s *Projects) Members(ctx context.Context, project, after string, n int) ([]Member, error) {
	return database.SelectAll(ctx, s.db.Reader, func(m *Member) []any { return []any{&m.User, &m.Role} },
		`SELECT person, role FROM members WHERE project = $1 AND person > $2 ORDER BY person LIMIT $3`, project, after, n)
}

// SetMember gives a user a role, or none. One who stops being a member loses the invitations that they made.
func (s *Projects) SetMember(project, person string, role accounts.Role, by string) error {
	action := "set role to " + role.Name()
	if role == accounts.NoRole {
		action = "removed from project"
	}
	return s.db.General.Write(func(tx *database.Tx) error {
		if err := Check(tx, project); err != nil {
			return err
		}
		if err := accounts.CheckUser(tx, person); err != nil {
			return err
		}
		if err := tx.Do(`INSERT INTO members (project, person, role) VALUES ($1, $2, $3) ON CONFLICT (project, person) DO UPDATE SET role = excluded.role`, project, person, role); err != nil {
			return err
		}
		if err := tx.Do(`DELETE FROM members WHERE project = $1 AND role = 0`, project); err != nil {
			return err
		}
		if err := tx.Require(database.ErrLast, `SELECT 1 FROM members WHERE project = $1 AND role = $2`, project, accounts.Member); err != nil {
			return err
		}
		if err := tx.Do(`DELETE FROM tokens WHERE person = $1 AND kind = $2 AND subject = $3 AND $4 = 0`, person, accounts.Invitation, project, role == accounts.Member); err != nil {
			return err
		}
		return audit.Note(tx, by, action, project, person)
	})
}
