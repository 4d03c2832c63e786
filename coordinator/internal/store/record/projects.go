package record

import (
	"context"
	"errors"
	"fmt"

	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

var roleNames = map[apiv1.Role]string{apiv1.Role_ROLE_VIEWER: "viewer", apiv1.Role_ROLE_MEMBER: "member"}

// MaxProjects bounds the projects of a user who creates another.
const MaxProjects = 1000

// CreateProject makes a project with one member.
func (s *Store) CreateProject(name, by string) error {
	return s.library.write(func(c *connection) error {
		return firstError(
			func() error {
				return c.require(ErrTooMany, `SELECT 1 WHERE (SELECT count(*) FROM members WHERE person = $1) < $2`, by, MaxProjects)
			},
			func() error {
				return c.must(ErrTaken, `INSERT INTO projects (name) VALUES ($1) ON CONFLICT DO NOTHING`, name)
			},
			func() error {
				return c.do(`INSERT INTO members (project, person, role) VALUES ($1, $2, $3)`, name, by, apiv1.Role_ROLE_MEMBER)
			},
			func() error { return s.note(c, by, "created project", name, name) })
	})
}

func checkProject(c *connection, name string) error {
	return c.require(fmt.Errorf("project %q: %w", name, ErrNotFound), `SELECT 1 FROM projects WHERE name = $1`, name)
}

// Role returns a user's role in a project, which is none if that does not exist.
func (s *Store) Role(ctx context.Context, project, person string) (role apiv1.Role, err error) {
	err = selectOne(ctx, s.reader, column(&role), `SELECT coalesce(max(role), 0) FROM members WHERE project = $1 AND person = $2`, project, person)
	return role, err
}

// Projects returns up to n of a user's projects, whose names come after one.
func (s *Store) Projects(ctx context.Context, person, after string, n int) ([]*apiv1.Project, error) {
	return selectAll(ctx, s.reader, fresh(func(p *apiv1.Project) []any { return []any{&p.Name, &p.Role} }),
		`SELECT project, role FROM members WHERE person = $1 AND project > $2 ORDER BY project LIMIT $3`, person, after, n)
}

// AllProjects returns every project, each with a user's role in it.
func (s *Store) AllProjects(ctx context.Context, person string) ([]*apiv1.Project, error) {
	return selectAll(ctx, s.reader, fresh(func(p *apiv1.Project) []any { return []any{&p.Name, &p.Role} }),
		`SELECT name, coalesce(role, 0) FROM projects LEFT JOIN members ON project = name AND person = $1 ORDER BY name`, person)
}

// Members returns up to n of a project's members and viewers, whose names come after one.
func (s *Store) Members(ctx context.Context, project, after string, n int) ([]*apiv1.Member, error) {
	return selectAll(ctx, s.reader, fresh(func(m *apiv1.Member) []any { return []any{&m.User, &m.Role} }),
		`SELECT person, role FROM members WHERE project = $1 AND person > $2 ORDER BY person LIMIT $3`, project, after, n)
}

// SetMember gives a user a role, or none. One who stops being a member loses the invitations that they made.
func (s *Store) SetMember(project, person string, role apiv1.Role, by string) error {
	action := "set role to " + roleNames[role]
	if role == apiv1.Role_ROLE_UNSPECIFIED {
		action = "removed from project"
	}
	return s.library.write(func(c *connection) error {
		return firstError(
			func() error { return checkProject(c, project) },
			func() error { return checkUser(c, person) },
			func() error {
				return c.do(`INSERT INTO members (project, person, role) VALUES ($1, $2, $3) ON CONFLICT (project, person) DO UPDATE SET role = excluded.role`, project, person, role)
			},
			func() error { return c.do(`DELETE FROM members WHERE project = $1 AND role = 0`, project) },
			func() error {
				return c.require(ErrLast, `SELECT 1 FROM members WHERE project = $1 AND role = $2`, project, apiv1.Role_ROLE_MEMBER)
			},
			func() error {
				return c.do(`DELETE FROM tokens WHERE person = $1 AND kind = $2 AND subject = $3 AND $4 = 0`, person, Invitation, project, role == apiv1.Role_ROLE_MEMBER)
			},
			func() error { return s.note(c, by, action, project, person) })
	})
}

// ErrInUse says that a project has a run that must be kept.
var ErrInUse = errors.New("it has a run that is unfinished or pinned")

// DeleteProject deletes all of a project. Its events stay, where a later project of its name cannot read them.
func (s *Store) DeleteProject(name, by string) error {
	const inUse = `SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM runs WHERE project = $1 AND (closed = 0 OR pinned = 1))`
	for more := true; more; {
		err := s.library.write(func(c *connection) (err error) {
			if err := c.require(ErrInUse, inUse, name); err != nil {
				return err
			}
			runs, err := deletable(c, `project = $2`, name)
			if err != nil {
				return err
			}
			more = len(runs) > 0
			if more {
				return deleteRuns(c, runs)
			}
			return firstError(
				func() error { return s.note(c, by, "deleted project", name, name) },
				func() error {
					return c.each([]string{
						`DELETE FROM projects WHERE name = $1`, `DELETE FROM members WHERE project = $1`, `DELETE FROM revisions WHERE project = $1`,
						`DELETE FROM definitions WHERE project = $1`, `DELETE FROM quarantines WHERE project = $1`, `DELETE FROM expired_failures WHERE project = $1`,
						`DELETE FROM tokens WHERE kind = '` + Invitation + `' AND subject = $1`,
						`UPDATE events SET project = project || ' (deleted)' WHERE project = $1`,
					}, name)
				},
				func() error { return deleteOrphans(c) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}
