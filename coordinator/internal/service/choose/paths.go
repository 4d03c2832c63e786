package choose

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/convert"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// LostPaths returns those of some paths that name none of a project's files.
func LostPaths(files []*apiv1.Revision, paths []string) []string {
	stored := convert.Each(files, (*apiv1.Revision).GetPath)
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		_, err := pick(stored, []string{path})
		return err == nil
	})
}

// pick returns, without their texts, the stored files that arguments name. Those are written as on a command line.
func pick(stored, arguments []string) ([]selection.File, error) {
	if arguments == nil {
		arguments = []string{"."}
	}
	var files []selection.File
	positions := map[string]int{}
	for _, argument := range arguments {
		name, lines := selection.SplitLines(norm.NFC.String(argument))
		name = path.Clean("/" + name)[1:]
		folder := name + "/"
		found := name == ""
		for _, file := range stored {
			inside := lines == nil && (name == "" || strings.HasPrefix(file, folder))
			if file != name && !inside {
				continue
			}
			found = true
			if i, known := positions[file]; known {
				files[i].Also(lines)
			} else if selection.IsSource(file) {
				positions[file] = len(files)
				files = append(files, selection.File{URI: file, Lines: lines})
			}
		}
		if !found {
			return nil, refusal.Invalid("%.300s: the project has no such file or folder", argument)
		}
	}
	return files, nil
}
