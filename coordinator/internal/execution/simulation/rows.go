package simulation

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

const (
	accounts = "accounts"
	// vouchers is for single use.
	vouchers = "vouchers"
)

// rowsInFile holds the name and the colour of each row.
var rowsInFile = map[string][]string{accounts: {"a1,red", "a2,red", "a3,blue"}, vouchers: {"v1,red", "v2,red", "v3,red"}}

// request is a step that lends a row. An empty colour takes any.
type request struct{ role, set, colour string }

func (r request) line() *recordv1.Step {
	text := fmt.Sprintf("Stepmesh lends %s from %s", r.role, r.set)
	if r.colour == "" {
		return &recordv1.Step{Text: text}
	}
	return &recordv1.Step{Text: text + " with:", Table: &stepv1.Table{Rows: []*stepv1.Row{{Cells: []string{"colour", r.colour}}}}}
}

// testData is the files, and what has really become of their rows.
type testData struct {
	// sets is nil while the files are half-written.
	sets atomic.Pointer[map[string]*dataset.Set]
	// kept holds the scenario that has left each row out or used up, until a person gives it back.
	kept map[queue.RowID]place
	// revoked holds the rows that a person has given back while their run seemed dead.
	revoked      map[queue.RowID]bool
	vouchersUsed int
}

func (*testData) Names() []string { return []string{accounts, vouchers} }

func (d *testData) Set(name string) (*dataset.Set, error) {
	sets := d.sets.Load()
	if sets == nil {
		return nil, errors.New("the file is half-written")
	}
	return (*sets)[name], nil
}

func (w *world) planTestData() {
	w.data = &testData{kept: map[queue.RowID]place{}, revoked: map[queue.RowID]bool{}}
	w.saveFiles()
	if w.mix.borrowing == 0 {
		return
	}
	w.planRivalBorrowers()
	if w.calm {
		return
	}
	w.after(w.outage(), func() {
		w.log("user", "begins to save the test data")
		w.data.sets.Store(nil)
		w.after(w.between(0, 3*time.Second), w.saveFiles)
	})
	w.tidyUp(w.between(time.Second, 20*time.Second))
}

// saveFiles writes the rows in any order and letter case.
func (w *world) saveFiles() {
	sets := map[string]*dataset.Set{}
	for _, name := range w.data.Names() {
		var lines []string
		for _, i := range w.random.Perm(len(rowsInFile[name])) {
			line := rowsInFile[name][i]
			lines = append(lines, pick(w.scheduler, line[:1], strings.ToUpper(line[:1]))+line[1:])
		}
		var err error
		sets[name], err = dataset.Parse(name, []byte("name,colour\n"+strings.Join(lines, "\n")+"\n"), dataset.Spec{File: name + ".csv", SingleUse: name == vouchers})
		w.ok(err)
	}
	w.data.sets.Store(&sets)
}

// newRequests includes a pair that taking the first row which fits would often not meet.
func (w *world) newRequests() []request {
	if !w.chance(w.mix.borrowing) {
		return nil
	}
	return pick(w.scheduler,
		[]request{{"debtor", accounts, "red"}},
		[]request{{"debtor", accounts, "blue"}},
		[]request{{"debtor", accounts, ""}},
		[]request{{"debtor", accounts, ""}, {"creditor", accounts, "blue"}},
		[]request{{"debtor", accounts, "red"}, {"creditor", accounts, "red"}},
		[]request{{"gift", vouchers, ""}, {"debtor", accounts, "red"}},
	)
}

// tidyUp has a person try to give back one row after another, whatever its state.
func (w *world) tidyUp(every time.Duration) {
	w.after(every, func() {
		set := pick(w.scheduler, accounts, accounts, vouchers)
		name, _, _ := strings.Cut(pick(w.scheduler, rowsInFile[set]...), ",")
		w.giveBack(queue.IDOfRow(set, name))
		w.tidyUp(every)
	})
}

func (w *world) giveBack(row queue.RowID) {
	var err error
	if w.lockKey == nil {
		set, key := row.Split()
		_, err = w.admin.Loans.GiveBack(environment, set, key, queue.Giver{Name: "user"})
	} else {
		err = w.giveBackOnBoard(row)
	}
	if errors.Is(err, queue.ErrRowFree) || errors.Is(err, queue.ErrRowLent) || errors.Is(err, queue.ErrRowOverrun) || errors.Is(err, context.Canceled) {
		return
	}
	w.log("user", "gives back %s", row)
	w.reach("row is given back")
	w.ok(err)
	delete(w.data.kept, row)
}

// lentRow is what a handler finds in the session.
type lentRow struct {
	Name, Colour string
}

// rowsOf returns the rows that a handler has been told of.
func (w *world) rowsOf(h *handler) (rows []queue.RowID, problem string) {
	written := w.scenarioAt(h.place)
	if written == nil {
		return nil, ""
	}
	for _, r := range written.requests {
		value := h.request.GetSession()[r.role]
		if value == nil && h.request.GetStep() == nil {
			continue
		}
		var row lentRow
		if err := json.Unmarshal([]byte(value.GetJson()), &row); err != nil {
			return nil, fmt.Sprintf("with no row for %s", r.role)
		}
		id := queue.IDOfRow(r.set, strings.ToLower(row.Name))
		if r.colour != "" && row.Colour != r.colour || slices.Contains(rows, id) {
			return nil, fmt.Sprintf("with %s for %s", id, r.role)
		}
		rows = append(rows, id)
	}
	return rows, ""
}

// hasItsRows also finds two scenarios that take turns with a row, and one whose rows change.
func hasItsRows(w *world, h *handler) string {
	var problem string
	h.rows, problem = w.rowsOf(h)
	if len(h.rows) == 0 {
		return problem
	}
	begun := false
	for _, earlier := range w.account.handlers {
		if earlier.place == h.place {
			begun = true
			if len(earlier.rows) == len(h.rows) && !slices.Equal(earlier.rows, h.rows) {
				return fmt.Sprintf("with %v, and %s had %v", h.rows, earlier, earlier.rows)
			}
			continue
		}
		i := slices.IndexFunc(earlier.rows, func(row queue.RowID) bool { return slices.Contains(h.rows, row) })
		if i < 0 {
			continue
		}
		w.reach("row is handed over")
		if earlier.running() {
			return fmt.Sprintf("while %s still runs with %s", earlier, earlier.rows[i])
		}
		if begun {
			return fmt.Sprintf("and %s has used %s in the middle of its scenario", earlier, earlier.rows[i])
		}
	}
	return ""
}

func usesNoRowThatIsOut(w *world, h *handler) string {
	for _, row := range h.rows {
		if by, kept := w.data.kept[row]; kept && by != h.place {
			return fmt.Sprintf("with %s, which nobody has given back since %s had it", row, by)
		}
	}
	return ""
}

// noteRowsLeft judges the rows of a scenario that has ended by what its handlers did, and not as the record does.
func (w *world) noteRowsLeft(at place, ended *recordv1.Scenario) {
	told := w.account.where(func(h *handler) bool { return h.place == at && h.rows != nil })
	if told == nil {
		return
	}
	notCleanedUp := slices.ContainsFunc(told, func(h *handler) bool {
		return h.what == hookID(h.team(), after) && w.account.firstPass(at, h.attempt, h.what) == nil
	})
	inDoubt := notCleanedUp || ended.GetStatus() == recordv1.Status_STATUS_OUTCOME_UNKNOWN
	for _, row := range told[0].rows {
		set, _ := row.Split()
		if set == vouchers {
			w.data.vouchersUsed++
			w.data.kept[row] = at
		}
		if inDoubt {
			w.reach("row goes out")
			w.data.kept[row] = at
			w.hurryToGiveBack(row)
		}
	}
}

// hurryToGiveBack has a person be quicker than a handler that has overrun, more often than not.
func (w *world) hurryToGiveBack(row queue.RowID) {
	if w.chance(0.6) {
		w.after(w.between(0, time.Second), func() { w.giveBack(row) })
	}
}

// ranOutOfVouchers is the one way in which a scenario lacks a row though nothing has gone wrong.
func (w *world) ranOutOfVouchers(e ending) bool {
	written := w.scenarioAt(e.place)
	needsOne := written != nil && slices.ContainsFunc(written.requests, func(r request) bool { return r.set == vouchers })
	return needsOne && e.lastAttempt() == 0 && w.data.vouchersUsed == len(rowsInFile[vouchers])
}

// checkLoans wants no row lent once all runs are closed, and each that was left out or used up still so.
func (w *world) checkLoans() {
	loans, err := w.admin.Loans.List(context.Background(), environment, "")
	if !w.ok(err) {
		return
	}
	listed := map[queue.RowID]bool{}
	for _, loan := range loans {
		listed[queue.IDOfRow(loan.Set, loan.Key)] = true
		if loan.State == queue.Lent && !loan.Overrun && !loan.Elsewhere {
			w.violate("every row comes back", "%s of %s is still lent to %s", loan.Row, loan.Set, place{loan.Run, loan.Ordinal})
		}
	}
	for _, row := range slices.Sorted(maps.Keys(w.data.kept)) {
		if !listed[row] {
			w.violate("out stays out", "%s is free, and nobody has given it back since %s had it", row, w.data.kept[row])
		}
	}
}
