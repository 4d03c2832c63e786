package godogsteps

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"

	"github.com/cucumber/godog"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// OwnSuite takes the options that the team runs godog with. What their Tags leave out of the
// feature files in their Paths or FeatureContents is left out under Stepmesh too.
func OwnSuite(options godog.Options) Option {
	return Option{func(m *mount) { m.ownOptions = options }}
}

// ownSuite returns nil if the options leave nothing out.
func ownSuite(options godog.Options) (*stepv1.OwnSuite, error) {
	if options.Tags == "" {
		return nil, nil
	}
	tags, err := tagExpression(options.Tags)
	if err != nil {
		return nil, err
	}
	texts, err := featureTexts(options)
	if err != nil {
		return nil, err
	}
	suite := &stepv1.OwnSuite{Source: "godog.Options", Tags: tags}
	for _, text := range texts {
		plain := bytes.ReplaceAll(bytes.TrimPrefix(text, []byte("\uFEFF")), []byte("\r"), nil)
		suite.Files = append(suite.Files, &stepv1.FeatureFile{Sha256: fmt.Sprintf("%x", sha256.Sum256(plain))})
	}
	return suite, nil
}

var (
	godogTag   = regexp.MustCompile(`^(~?)([^\s~]+)$`)
	tagEscaper = strings.NewReplacer(`\`, `\\`, "(", `\(`, ")", `\)`)
	lineSuffix = regexp.MustCompile(`:\d+$`)
)

// operator is one of a filter, in godog's syntax and in Cucumber's.
type operator struct{ godog, cucumber string }

// precedence returns first the operator that binds less tightly. godog 0.16, the first without messages v21, has swapped them.
func precedence() (outer, inner operator) {
	and := operator{"&&", " and "}
	or := operator{",", " or "}
	if strings.HasSuffix(reflect.TypeFor[godog.Scenario]().PkgPath(), "/v21") {
		return and, or
	}
	return or, and
}

// tagExpression writes a filter of godog's, such as "@a,@b && ~@c", in Cucumber's syntax.
func tagExpression(filter string) (string, error) {
	outer, inner := precedence()
	var groups []string
	for group := range strings.SplitSeq(filter, outer.godog) {
		var terms []string
		for term := range strings.SplitSeq(group, inner.godog) {
			parts := godogTag.FindStringSubmatch(strings.ReplaceAll(strings.TrimSpace(term), "@", ""))
			if parts == nil {
				return "", fmt.Errorf(`the filter %q is not in godog's syntax, which is "@a,@b && ~@c"`, filter)
			}
			tag := "@" + tagEscaper.Replace(parts[2])
			if parts[1] == "~" {
				tag = "not " + tag
			}
			terms = append(terms, tag)
		}
		groups = append(groups, "("+strings.Join(terms, inner.cucumber)+")")
	}
	return strings.Join(groups, outer.cucumber), nil
}

func featureTexts(options godog.Options) ([][]byte, error) {
	var texts [][]byte
	for _, feature := range options.FeatureContents {
		texts = append(texts, feature.Contents)
	}
	paths := options.Paths
	if len(paths) == 0 && len(texts) == 0 {
		paths = []string{"features"}
	}
	for _, path := range paths {
		found, err := readFeatures(options.FS, lineSuffix.ReplaceAllString(path, ""))
		if err != nil {
			return nil, fmt.Errorf("reading the feature files in %s: %w", path, err)
		}
		if found == nil {
			return nil, fmt.Errorf("%s has no feature file", path)
		}
		texts = append(texts, found...)
	}
	return texts, nil
}

// readFeatures reads a file, or the feature files below a folder. Without files, it reads the disk.
func readFeatures(files fs.FS, root string) ([][]byte, error) {
	if files == nil {
		absolute, err := filepath.Abs(root)
		if err != nil {
			return nil, err
		}
		files = os.DirFS(filepath.Dir(absolute))
		root = filepath.Base(absolute)
	}
	var texts [][]byte
	err := fs.WalkDir(files, root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name != root && !strings.HasSuffix(name, ".feature") {
			return err
		}
		text, err := fs.ReadFile(files, name)
		texts = append(texts, text)
		return err
	})
	return texts, err
}
