package files

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/projects"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

const maxPath = 255

// deviceName finds the names that Windows keeps for itself.
var deviceName = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`)

// portable says that every system can have a file or a folder of a name.
func portable(name string) bool {
	if name == "" || strings.Trim(name, " .") != name {
		return false
	}
	return !strings.ContainsAny(name, `\:*?"<>|`) && !strings.ContainsFunc(name, unicode.IsControl) && !deviceName.MatchString(name)
}

// cleanPath returns a path as it is stored. It refuses one that a pull could not write, or would write elsewhere.
func cleanPath(path string) (string, error) {
	path = norm.NFC.String(path)
	inner, folder := strings.CutSuffix(path, "/")
	names := strings.Split(inner, "/")
	for i, name := range names {
		if !portable(name) || len(path) > maxPath {
			return "", fmt.Errorf(`%.300q cannot be a path: use up to %d bytes, with / between folders, no \ : * ? " < > |, and no name that starts or ends with a dot or a space`, path, maxPath)
		}
		if (folder || i < len(names)-1) && selection.IsSource(name) {
			return "", fmt.Errorf("%q would be taken for a file; give the folder another name", name)
		}
	}
	if !folder && !selection.IsSource(path) {
		return "", fmt.Errorf("%q is not a file of scenarios or steps; its name must end in %s", path, strings.Join(selection.SourceExtensions, ", "))
	}
	return path, nil
}

// cleanChange returns a change as it is stored. It turns data into text, with plain line ends.
func cleanChange(sent *apiv1.FileChange) (projects.FileChange, error) {
	path, err := cleanPath(sent.GetPath())
	if err != nil {
		return projects.FileChange{}, err
	}
	folder := strings.HasSuffix(path, "/")
	change := projects.FileChange{Path: path, BaseRevision: sent.GetBaseRevision()}
	switch sent.GetChange().(type) {
	case *apiv1.FileChange_Text, *apiv1.FileChange_Data:
		content, err := text.Decode(path, append(sent.GetData(), sent.GetText()...))
		if err != nil {
			return projects.FileChange{}, err
		}
		if folder && content != "" {
			return projects.FileChange{}, errors.New("a folder has no text")
		}
		change.Text = new(text.PlainLineEnds(content))
	case *apiv1.FileChange_MoveTo:
		change.MoveTo, err = cleanPath(sent.GetMoveTo())
		if err != nil {
			return projects.FileChange{}, err
		}
		if strings.HasSuffix(change.MoveTo, "/") != folder {
			return projects.FileChange{}, errors.New("a file cannot become a folder, nor a folder a file")
		}
	default:
		if !sent.GetDelete() {
			return projects.FileChange{}, refusal.About(errors.New("a change has text, data, delete or move_to"), "file", path)
		}
	}
	return change, nil
}
