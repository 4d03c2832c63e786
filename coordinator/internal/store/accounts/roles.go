package accounts

// Role is what a user may do in a project. The numbers are stored, and are those of the API.
type Role int32

// A higher role may do all that a lower one may.
const (
	NoRole Role = iota
	Viewer
	Member
)

// Name is the word for a role. It is empty for none.
func (r Role) Name() string {
	switch r {
	case Viewer:
		return "viewer"
	case Member:
		return "member"
	}
	return ""
}
