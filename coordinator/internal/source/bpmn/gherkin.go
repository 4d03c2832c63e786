package bpmn

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Case is the Gherkin that a diagram stands for.
type Case struct {
	Gherkin string
	// Elements holds, by line, the element that a step, table row or doc string came from.
	Elements map[int]*recordv1.Element
	// Timers holds, by the line of a step, those that its wait came from.
	Timers map[int][]*recordv1.Element
	// Note, unless it is empty, says that the order was a choice.
	Note string
}

// writer turns events into steps.
type writer struct {
	*Diagram
	Case
	lines []string
	// mapped says that messages to and from collapsed pools are steps.
	mapped bool
	// waiting holds the timers that the next step waits for, and delay their sum. onCalendar is the wait of one that needs a calendar.
	waiting    []*node
	delay      time.Duration
	onCalendar string
	latest     *node
}

// Case writes the diagram's Gherkin. With mappings, a diagram that exchanges messages with a collapsed
// pool has a step for each of those, and a variant for each mapping. An error joins one or more [*Error].
func (d *Diagram) Case(fileName string, mappings []string) (*Case, error) {
	events, note, err := d.sequence()
	if err != nil {
		return nil, err
	}
	if err := d.strayStep(); err != nil {
		return nil, err
	}
	w := &writer{Diagram: d, Case: Case{Elements: map[int]*recordv1.Element{}, Timers: map[int][]*recordv1.Element{}, Note: note}}
	w.mapped = len(mappings) > 0 && slices.ContainsFunc(events, func(e *event) bool { return e.system != nil })
	w.heading(strings.TrimSuffix(path.Base(fileName), path.Ext(fileName)))
	if err := w.steps(events); err != nil {
		return nil, err
	}
	if w.mapped {
		for _, mapping := range mappings {
			w.lines = append(w.lines, "", "    @mapping:"+mapping, "    Examples:", "      | mapping |", "      | "+mapping+" |")
		}
	}
	w.Gherkin = strings.Join(w.lines, "\n") + "\n"
	return &w.Case, nil
}

var tagLine = regexp.MustCompile(`^\s*(?:@[^\s@#]+\s*)+$`)

func (w *writer) heading(stem string) {
	whole := cmp.Or(w.root.first("collaboration"), w.root.first("process"))
	for _, line := range documentation(whole) {
		line = strings.Join(strings.Fields(line), " ")
		if tagLine.MatchString(line) {
			w.lines = append(w.lines, line)
		}
	}
	title := cmp.Or(whole.label(), strings.Join(strings.Fields(strings.NewReplacer("-", " ", "_", " ").Replace(stem)), " "))
	w.lines = append(w.lines, "Feature: "+title, "")
	if w.Note != "" {
		w.lines = append(w.lines, "  # Note: "+w.Note+".")
	}
	if w.mapped {
		w.lines = append(w.lines, "  Scenario Outline: "+title+" (<mapping>)")
	} else {
		w.lines = append(w.lines, "  Scenario: "+title)
	}
}

func (w *writer) steps(events []*event) error {
	// A process that is called twice has each of its elements twice, so they are told apart by their runs of events.
	groups := map[*event][]*event{}
	latest := map[string][]*event{}
	for _, e := range events {
		own := latest[e.pool]
		if len(own) == 0 || own[0].element != e.element || e.flow == nil || e.flow == own[0].flow {
			own = nil
		}
		latest[e.pool] = append(own, e)
		for _, sibling := range latest[e.pool] {
			groups[sibling] = latest[e.pool]
		}
	}
	for _, e := range events {
		if err := w.event(e, groups[e]); err != nil {
			return err
		}
	}
	last := events[len(events)-1]
	switch {
	case w.waiting != nil && last.element.kind() == "endEvent" && last.element.label() != "":
		return w.write(last, step{keyword: "*", text: last.element.label()})
	case w.waiting != nil:
		return refusal(w.waiting[len(w.waiting)-1], "has no step after it; draw a task after it, or name the end event with a step's sentence")
	case w.latest == nil:
		return refusal(last.element, "ends a case that has no step; draw a task before it")
	}
	return nil
}

// event writes the steps that are due at one of an element's events.
func (w *writer) event(e *event, siblings []*event) error {
	n := e.element
	written, err := writtenSteps(n)
	if err != nil {
		return err
	}
	length, isTimer, err := timer(n)
	if err != nil {
		return err
	}
	if w.contents(n) != nil {
		written = slices.DeleteFunc(written, func(s step) bool { return s.checks != e.leaving })
	}
	if isTimer && e == siblings[0] {
		w.onCalendar = cmp.Or(w.onCalendar, calendarWait(n))
		if w.onCalendar != "" && w.waiting != nil {
			return refusal(n, "follows another timer, and a time on the calendar cannot be added to one; draw a task between them")
		}
		w.waiting = append(w.waiting, n)
		w.delay += length
	}
	spoken := w.mapped && slices.ContainsFunc(siblings, func(s *event) bool { return s.system != nil })
	if len(written) == 0 && !spoken && !isTimer && !isMarker(n) && w.contents(n) == nil && e == siblings[0] {
		return w.write(e, step{keyword: "*", text: cmp.Or(n.label(), n.id())})
	}
	for _, s := range w.stepsAt(e, siblings, written) {
		if err := w.write(e, s); err != nil {
			return err
		}
	}
	return nil
}

// stepsAt picks those of an element's steps that belong to one of its events, and adds the step for the event's message.
// Actions go with the first message that the element sends, and checks with the last one that it receives.
func (w *writer) stepsAt(e *event, siblings []*event, written []step) []step {
	var firstSend, lastReceive *event
	for _, s := range siblings {
		if s.sends {
			firstSend = cmp.Or(firstSend, s)
		} else {
			lastReceive = s
		}
	}
	due := slices.DeleteFunc(written, func(s step) bool {
		if s.checks {
			return e != cmp.Or(lastReceive, firstSend)
		}
		return e != cmp.Or(firstSend, lastReceive)
	})
	if !w.mapped || e.system == nil {
		return due
	}
	if !e.sends {
		return slices.Insert(due, 0, w.message(e))
	}
	if firstCheck := slices.IndexFunc(due, step.isCheck); firstCheck >= 0 {
		return slices.Insert(due, firstCheck, w.message(e))
	}
	return append(due, w.message(e))
}

func (w *writer) message(e *event) step {
	name := cmp.Or(e.flow.label(), w.byID[e.flow.reference("messageRef")].label(), e.element.label(), e.flow.id())
	system := cmp.Or(e.system.label(), e.system.id())
	if e.sends {
		return step{keyword: "When", text: fmt.Sprintf(`%s sends "%s" to %s`, e.pool, name, system)}
	}
	return step{keyword: "Then", text: fmt.Sprintf(`%s receives "%s" from %s`, e.pool, name, system)}
}

func (w *writer) write(e *event, s step) error {
	if w.waiting != nil {
		if own, _, _ := wait.Split(s.text, ""); own != nil {
			return refusal(w.waiting[0], fmt.Sprintf("is followed by a step with a wait of its own, %q; keep one of the two", s.text))
		}
		s.text = cmp.Or(w.onCalendar, "after "+inWords(w.delay)) + ", " + s.text
	}
	if w.latest != e.element {
		w.latest = e.element
		w.lines = append(w.lines, "    # "+strings.Join(strings.Fields(Title(element(e.element))), " "))
	}
	for _, n := range w.waiting {
		w.Timers[len(w.lines)+1] = append(w.Timers[len(w.lines)+1], element(n))
	}
	w.waiting = nil
	w.delay = 0
	w.onCalendar = ""
	w.lines = append(w.lines, "    "+s.keyword+" "+s.text)
	w.Elements[len(w.lines)] = element(e.element)
	for _, line := range s.below {
		w.lines = append(w.lines, "      "+line)
		w.Elements[len(w.lines)] = element(e.element)
	}
	return nil
}
