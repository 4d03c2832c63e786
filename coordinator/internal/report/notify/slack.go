package notify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
)

type object = map[string]any

// Slack refuses a message with a header over 150 characters, or a section over 3,000.
const (
	maxHeader  = 140
	maxSection = 2900
)

var escape = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// fitted escapes the three characters that Slack acts on, and never cuts inside an escape.
func fitted(text string, limit int) string {
	escaped := escape.Replace(report.Plain(text))
	if len(escaped) <= limit {
		return escaped
	}
	escaped = escaped[:limit]
	if i := strings.LastIndexByte(escaped, '&'); i > strings.LastIndexByte(escaped, ';') {
		escaped = escaped[:i]
	}
	return strings.ToValidUTF8(escaped, "") + "…"
}

// plain is for all that users and teams have written. Slack finds no link, mention, style or emoji in it.
func plain(text string, limit int) object {
	return object{"type": "plain_text", "text": fitted(text, limit), "emoji": false}
}

func section(text string) object { return object{"type": "section", "text": plain(text, maxSection)} }

func links(url, label string) []object {
	if url == "" {
		return nil
	}
	return []object{{"type": "context", "elements": []object{{"type": "mrkdwn", "verbatim": true, "text": "<" + escape.Replace(url) + "|" + label + ">"}}}}
}

func slackMessage(e event, channel, team string) object {
	c := e.Data
	title := strings.TrimSuffix(fmt.Sprint("Run ", c.Run, " of ", c.Project), " of ")
	switch {
	case c.Hold != nil:
		title += ": a scenario has failed, and is held"
	case e.Type == "run.recovered" && team != "":
		title += ": team " + team + " has recovered"
	case e.Type == "run.recovered":
		title += " passes again"
	default:
		title += " " + strings.Replace(c.State, "cancelled", "was cancelled", 1)
	}
	about := slices.DeleteFunc(append([]string{c.Definition, "in " + c.Environment}, report.Labels(c.Labels)...), func(part string) bool { return part == "" })
	lines := slices.Concat([]string{c.counts, strings.Join(about, " · ")}, c.Breaches)
	if c.Teams != nil {
		lines = append(lines, "Teams: "+strings.Join(c.Teams, ", "))
	}
	blocks := []object{{"type": "header", "text": plain(title, maxHeader)}, section(strings.Join(lines, "\n"))}
	for _, g := range c.Groups {
		text := fmt.Sprintf("%d × %s (%s): %s\n%s", g.Count, g.Status, cmp.Or(strings.Join(g.Teams, ", "), "no team"), text.Clip(g.Step, 300), g.Why)
		blocks = slices.Concat(blocks, []object{{"type": "divider"}, section(strings.TrimSpace(text))}, links(g.URL, "Open this failure"))
	}
	if c.Hold != nil {
		blocks = append(blocks, section(c.Hold.text()))
	}
	if c.MoreGroups > 0 {
		blocks = append(blocks, section("And "+report.Count(c.MoreGroups, "more cause")+"."))
	}
	// The text is what a phone shows. It has none of the users' words.
	message := object{"text": fitted(title+": "+c.counts, maxSection), "blocks": append(blocks, links(c.URL, "Open the run")...), "unfurl_links": false}
	if channel != "" {
		message["channel"] = channel
	}
	return message
}
