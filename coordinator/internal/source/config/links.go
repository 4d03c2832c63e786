package config

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml/ast"
)

// Link is the template of a URL in a system of traces or logs.
type Link string

// Moment is what a link is about.
type Moment struct {
	Trace, Team, Service, Environment string
	From, To                          time.Time
}

func (m Moment) values() map[string]string {
	return map[string]string{
		"{trace}": m.Trace, "{team}": m.Team, "{service}": m.Service, "{environment}": m.Environment,
		"{from}": m.From.UTC().Format(time.RFC3339), "{to}": m.To.UTC().Format(time.RFC3339),
		"{from-ms}": strconv.FormatInt(m.From.UnixMilli(), 10), "{to-ms}": strconv.FormatInt(m.To.UnixMilli(), 10),
	}
}

// Other braces, as in a query of JSON, stay as they are.
var placeholder = regexp.MustCompile(`\{[a-z_-]+\}`)

// UnmarshalYAML reads a template.
func (l *Link) UnmarshalYAML(node ast.Node) error {
	var value Text
	if err := value.UnmarshalYAML(node); err != nil {
		return err
	}
	*l = Link(value)
	unknown := func(name string) bool { _, known := Moment{}.values()[name]; return !known }
	isWeb := strings.HasPrefix(string(value), "https://") || strings.HasPrefix(string(value), "http://")
	if !isWeb || slices.ContainsFunc(placeholder.FindAllString(string(value), -1), unknown) {
		return faultAt(node, errors.New("a link starts with http:// or https://, and may have {trace}, {team}, {service}, {environment}, {from}, {to}, {from-ms} and {to-ms}"))
	}
	return nil
}

// Fill returns the URL for a moment.
func (l Link) Fill(m Moment) string {
	return placeholder.ReplaceAllStringFunc(string(l), func(name string) string { return strings.ReplaceAll(url.QueryEscape(m.values()[name]), "+", "%20") })
}
