package queue

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
)

// A loan remembers its row's origin. While a file may have a row that is not free under another name, its set lends nothing.

// Origins holds those of some rows.
type Origins map[RowID]dataset.Origin

// packedOrigins has the digest of each key, under a set, a file and a column with slashes between them. The board has little room.
type packedOrigins map[string]map[string]string

// MarshalJSON writes what the rows of a set have in common only once.
func (o Origins) MarshalJSON() ([]byte, error) {
	packed := packedOrigins{}
	for row, origin := range o {
		set, key := row.Split()
		common := set + "/" + origin.File + "/" + origin.Column
		if packed[common] == nil {
			packed[common] = map[string]string{}
		}
		packed[common][key] = origin.Digest
	}
	return json.Marshal(packed)
}

// UnmarshalJSON leaves it nil if there are none.
func (o *Origins) UnmarshalJSON(data []byte) error {
	var packed packedOrigins
	if err := json.Unmarshal(data, &packed); err != nil {
		return err
	}
	*o = nil
	for common, digests := range packed {
		set, rest, _ := strings.Cut(common, "/")
		file, column, _ := strings.Cut(rest, "/")
		for key, digest := range digests {
			o.Add(IDOfRow(set, key), dataset.Origin{File: file, Column: column, Digest: digest})
		}
	}
	return nil
}

// Add does nothing with an empty origin.
func (o *Origins) Add(row RowID, origin dataset.Origin) {
	if origin == (dataset.Origin{}) {
		return
	}
	if *o == nil {
		*o = Origins{}
	}
	(*o)[row] = origin
}

// Taken returns what the loan remembers of its row.
func (l Loan) Taken() dataset.Taken { return dataset.Taken{Set: l.Set, Key: l.Key, Origin: l.Origin} }

// CheckLoans says why a set must lend nothing while there are some loans, if it must.
func CheckLoans(sets dataset.Sets, name string, loans []Loan) error {
	for _, loan := range loans {
		if err := sets.CheckTaken(name, loan.Taken()); err != nil {
			return err
		}
	}
	return nil
}

// suspect is a loan whose row a file may have under another name. The board's is apart from the record's own.
type suspect struct {
	row     *stockRow
	onBoard bool
}

// readSets has the sets judged anew if one has changed. A row may have moved between any two.
func (s *Stock) readSets() {
	if len(s.files) == 0 {
		return
	}
	sets := dataset.ReadAll(s.source)
	for name, file := range s.files {
		sets[name] = file.set
	}
	if maps.Equal(sets, s.sets) {
		return
	}
	s.sets = sets
	for _, row := range s.rows {
		s.judge(suspect{row, false}, row.origin)
	}
	s.judgeShared()
}

func (s *Stock) judgeShared() {
	for _, file := range s.files {
		maps.DeleteFunc(file.suspects, func(loan suspect, _ error) bool { return loan.onBoard })
	}
	for row := range s.shared {
		if origin, known := s.sharedOrigins[row.id()]; known {
			s.judge(suspect{row, true}, origin)
		}
	}
}

func (s *Stock) judge(loan suspect, origin dataset.Origin) {
	for name, file := range s.files {
		delete(file.suspects, loan)
		err := s.sets.CheckTaken(name, dataset.Taken{Set: loan.row.set, Key: loan.row.key, Origin: origin})
		if err == nil {
			continue
		}
		if file.suspects == nil {
			file.suspects = map[suspect]error{}
		}
		file.suspects[loan] = err
	}
}

// checkSuspects says why a set must lend nothing now, if it must.
func (a *arbiter) checkSuspects(set string) error {
	suspects := a.stock.files[set].suspects
	var errs []error
	for loan, err := range suspects {
		switch {
		case !loan.onBoard && loan.row.state == Free && !a.isOverrun(loan.row):
			delete(suspects, loan)
		case loan.row.scope == a.scopeOf(set):
			errs = append(errs, err)
		}
	}
	if errs == nil {
		return nil
	}
	return slices.MinFunc(errs, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
}

// originNow is that of a row as its file has it.
func (a *arbiter) originNow(row *stockRow) dataset.Origin {
	return a.stock.files[row.set].set.Origin(a.inFile(row))
}

func (a *arbiter) originsOf(candidates [][]RowID) (origins Origins) {
	for _, id := range slices.Concat(candidates...) {
		set, key := id.Split()
		origins.Add(id, a.originNow(a.stock.row(rowID{a.scopeOf(set), set, key})))
	}
	return origins
}
