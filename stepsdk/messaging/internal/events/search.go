package events

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/match"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

// maxShown is how many fitting events a failure records.
const maxShown = 3

// filter is a receive's where.
type filter struct {
	whole *match.Expectation
	// envelope is the part that does not look at the body. It is nil if there is none.
	envelope *match.Expectation
	// fields are those of json.
	fields, headers []*field
}

func (c *connection) compileFilter(written any) (filter, error) {
	parts := eventFields
	if !c.isKafka {
		parts = slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "key" })
	}
	written = untyped(written)
	whole, err := match.Compile(written, parts...)
	if err != nil {
		return filter{}, err
	}
	f := filter{whole: whole}
	members, _ := written.(match.Object)
	for _, m := range members {
		switch m.Key {
		case "json":
			f.fields = fieldsOf(m.Value, nil)
		case "headers":
			f.headers = fieldsOf(m.Value, nil)
		}
	}
	members = slices.DeleteFunc(slices.Clone(members), func(m match.Member) bool {
		return m.Key != "topic" && m.Key != "key" && m.Key != "headers"
	})
	if len(members) == 0 {
		return f, nil
	}
	f.envelope, err = match.Compile(members, parts...)
	return f, err
}

// untyped lets the value 12 find "12", and the other way round. Or else "none" would pass over an id of the other type.
func untyped(written any) any {
	switch v := written.(type) {
	case match.Object:
		object := slices.Clone(v)
		for i := range object {
			object[i].Value = untyped(object[i].Value)
		}
		return object
	case []any:
		list := slices.Clone(v)
		for i := range list {
			list[i] = untyped(list[i])
		}
		return list
	case match.Literal:
		text := template.TextOf(v.Value)
		value, _ := template.ParseJSON(text)
		if value == any(json.Number(text)) {
			return match.Text(text)
		}
	}
	return written
}

// search is what one receive has seen.
type search struct {
	filter
	taken []string

	// found holds the first events that fit, the earliest in front.
	found []event
	// partitions holds those in which an event has fitted. Only between partitions does the time tell the order.
	partitions                 []int32
	fitting, others, takenAway int
	nearest                    *match.Mismatch
	// doubt is set if an event could not be judged.
	doubt error
}

func (s *search) visit(e event) {
	document := e.document()
	err := s.whole.Check(document)
	switch {
	case err != nil:
		s.passOver(e, document, err)
	case slices.Contains(s.taken, e.id):
		s.takenAway++
	default:
		s.keep(e)
	}
}

func (s *search) keep(e event) {
	s.fitting++
	at := len(s.found)
	if !slices.Contains(s.partitions, e.partition) {
		s.partitions = append(s.partitions, e.partition)
		if at > 0 && e.time.Before(s.found[0].time) {
			at = 0
		}
	}
	s.found = slices.Insert(s.found, at, e)
	s.found = s.found[:min(len(s.found), maxShown)]
}

func (s *search) passOver(e event, document match.Reply, err error) {
	s.others++
	mismatch, ok := errors.AsType[*match.Mismatch](err)
	if !ok {
		s.doubt = err
		return
	}
	if s.nearest == nil || len(mismatch.Differences) <= len(s.nearest.Differences) {
		s.nearest = mismatch
	}
	if slices.Contains(s.taken, e.id) {
		return
	}
	if mismatch.Doubtful {
		s.doubt = mismatch
	}
	noteHeaders(s.headers, e.headers)
	if len(e.body) == 0 || s.envelope != nil && s.envelope.Check(document) != nil {
		return
	}
	noteFields(s.fields, document["json"])
	for _, part := range bodyFields {
		if reason, unreadable := document[part].(match.Unreadable); unreadable && s.whole.Checks(part) {
			s.doubt = errors.New(string(reason))
		}
	}
}

// explain ends the message that no event has fitted.
func (s *search) explain() string {
	var text strings.Builder
	if s.takenAway > 0 {
		fmt.Fprintf(&text, "; earlier steps have received %d", s.takenAway)
	}
	if s.nearest != nil {
		fmt.Fprintf(&text, "; the nearest of %d others differs in %s", s.others, strings.Join(s.nearest.Differences, "; "))
	}
	return text.String()
}
