package template

import (
	"strings"
)

// Source is where a value comes from.
type Source string

// The sources. Those from Session to Date are named as they are written.
const (
	// Fixed is for text that the file's author wrote.
	Fixed Source = ""
	// Argument is a parameter of the heading, as <name>.
	Argument Source = "argument"
	// Data is the step's table or doc string.
	Data Source = "data"
	// Environment is a variable, as ${NAME}.
	Environment Source = "environment"
	Session     Source = "session"
	Param       Source = "param"
	New         Source = "new"
	Date        Source = "date"
)

// The names under which a step's table or doc string is used.
const (
	// Table is a list with an object for each row below the header.
	Table = "table"
	// TableRow is the object of a table that has one row below its header.
	TableRow = "table row"
	// TableFields is the object of a table that has a name and a value in each row.
	TableFields = "table fields"
	DocString   = "doc string"
)

// Cell is a value from a table. It has no type: whoever uses it decides whether 12 is a number.
type Cell string

// Reference names a value.
type Reference struct {
	Source Source
	// Name follows the source, as user.id does in ${session.user.id}. A [Scope] gets it with the references inside it filled in.
	Name string
}

func (r Reference) String() string {
	switch r.Source {
	case Argument, Data:
		return "<" + r.Name + ">"
	case Environment:
		return "${" + r.Name + "}"
	default:
		return "${" + string(r.Source) + "." + r.Name + "}"
	}
}

// Scope looks up the references of a running step. Templates read the environment themselves.
type Scope func(Reference) (any, error)

// Part is a piece of a text: fixed text, or a value that its user has to escape or bind.
type Part struct {
	// Reference is the zero value for fixed text.
	Reference
	// Text is the fixed text, or the value as text. A list or an object is JSON.
	Text string
	// Value is nil, a bool, string, [json.Number], [Cell], []any or map[string]any.
	Value any

	// path holds the pieces of the reference's name.
	path []Part
}

// IsFixed says whether the file's author wrote the text.
func (p Part) IsFixed() bool { return p.Source == Fixed }

// Use returns the part's reference, so that it can be looked up alone.
func (p Part) Use() Use { return Use{Reference: p.Reference, path: p.path} }

// Join writes parts as one text. It passes each value through escape, unless that is nil.
func Join(parts []Part, escape func(string) string) string {
	var out strings.Builder
	for _, p := range parts {
		if p.IsFixed() || escape == nil {
			out.WriteString(p.Text)
		} else {
			out.WriteString(escape(p.Text))
		}
	}
	return out.String()
}
