package mask

import (
	"hash/maphash"
	"sort"
	"strings"
)

const (
	// maxDepth is how many encodings are undone, one inside another.
	maxDepth = 5
	// maxViewed bounds the bytes of all views of one text. A text that takes more is hidden unread.
	maxViewed = 512 << 20
)

// view is a text with some of its encodings undone. It knows where each of its bytes came from.
type view struct {
	text   string
	parent *view
	// edits holds, in order, the parts that differ from the parent.
	edits []edit
	// unread holds the places that stand for data which was too large to look into.
	unread []span
}

// edit says that a part of a view stands for a part of its parent.
type edit struct{ own, parent span }

// origin returns the part of the first text that a part of the view stands for.
func (v *view) origin(at span) span {
	for ; v.parent != nil; v = v.parent {
		at = span{v.source(at.start).start, v.source(at.end - 1).end}
	}
	return at
}

// source returns the part of the parent that one byte stands for.
func (v *view) source(at int) span {
	after := sort.Search(len(v.edits), func(i int) bool { return v.edits[i].own.start > at })
	if after == 0 {
		return span{at, at + 1}
	}
	e := v.edits[after-1]
	if at < e.own.end {
		return e.parent
	}
	at += e.parent.end - e.own.end
	return span{at, at + 1}
}

// draft is a view that is being made, from left to right.
type draft struct {
	view
	out    strings.Builder
	copied int
}

// put copies the parent up to a part, and writes a text in place of that part.
func (d *draft) put(part span, text string) {
	if d.edits == nil {
		d.out.Grow(len(d.parent.text))
	}
	d.out.WriteString(d.parent.text[d.copied:part.start])
	d.skipTo(part, text)
}

// skipTo is like put, but leaves out what stands before the part.
func (d *draft) skipTo(part span, text string) {
	d.edits = append(d.edits, edit{span{d.out.Len(), d.out.Len() + len(text)}, part})
	d.out.WriteString(text)
	d.copied = part.end
}

// finish copies the rest of the parent. It returns nil for a view that would be the same as that.
func (d *draft) finish() *view {
	if d.edits == nil {
		return nil
	}
	d.out.WriteString(d.parent.text[d.copied:])
	return &view{text: d.out.String(), parent: d.parent, edits: d.edits, unread: d.unread}
}

// walk visits the views of one text. It undoes one kind of encoding at a time, and in every order,
// since a secret may itself hold what looks like an escape. So one view has it exactly as it is.
type walk struct {
	masker *Masker
	visit  func(*view)
	// depths holds, by the hash of its text, the least depth at which each view was met.
	depths map[uint64]int
	viewed int
}

// seed only tells views apart, so no result depends on it.
var seed = maphash.MakeSeed()

func (m *Masker) eachView(root view, visit func(*view)) {
	if root.text == "" {
		return
	}
	visit(&root)
	w := walk{masker: m, visit: visit}
	w.descend(&root, 1)
	if w.viewed > maxViewed {
		root.unread = []span{{0, len(root.text)}}
		visit(&root)
	}
}

func (w *walk) descend(v *view, depth int) {
	if depth > maxDepth || w.viewed > maxViewed {
		return
	}
	for _, kind := range escapes {
		w.enter(kind.undo(v), depth)
	}
	w.enter(w.masker.decodeRuns(v), depth)
	for _, kind := range wrappings {
		w.enter(kind.undo(v), depth)
	}
	w.enter(decodeDumps(v), depth)
	for _, notation := range byteNotations {
		w.enter(decodeByteLists(v, notation), depth)
	}
	for _, mark := range streamMarks {
		w.enter(w.masker.inflateInside(v, mark), depth)
	}
}

func (w *walk) enter(v *view, depth int) {
	if v == nil {
		return
	}
	if w.depths == nil {
		w.depths = map[uint64]int{}
	}
	key := maphash.String(seed, v.text)
	earlier, met := w.depths[key]
	if !met || v.unread != nil {
		w.viewed += len(v.text)
		w.visit(v)
	}
	if !met || depth < earlier {
		w.depths[key] = depth
		w.descend(v, depth+1)
	}
}
