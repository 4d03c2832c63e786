package queue

import (
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// maxInlineEvidence keeps the journal, which every claim reads, small.
const maxInlineEvidence = 512

// entry is the next of a claim's journal.
type entry struct {
	claim *Claim
	data  []byte
	// largeEvidence is what has been left out of data, by the position of its fact.
	largeEvidence map[int][]byte
}

func newEntry(claim *Claim, facts []*recordv1.Fact) (entry, error) {
	e := entry{claim: claim}
	for i, fact := range facts {
		result := fact.GetAnswered().GetResult()
		evidence := result.GetEvidence()
		if proto.Size(evidence) <= maxInlineEvidence {
			continue
		}
		encoded, err := proto.Marshal(evidence)
		if err != nil {
			return entry{}, err
		}
		if e.largeEvidence == nil {
			e.largeEvidence = map[int][]byte{}
		}
		e.largeEvidence[i] = encoded
		// The facts are the caller's, so the evidence is put back once they are encoded.
		result.Evidence = nil
		defer func() { result.Evidence = evidence }()
	}
	// An entry with no facts must be empty, and not NULL.
	data, err := proto.MarshalOptions{}.MarshalAppend([]byte{}, &recordv1.Entry{Facts: facts})
	if err != nil {
		return entry{}, err
	}
	e.data = data
	return e, nil
}

// appendEntry adds to a journal if the claim stands.
const appendEntry = `INSERT INTO journal (run, ordinal, version, entry)
	SELECT run, ordinal, $4, $5 FROM scenarios WHERE run = $1 AND ordinal = $2 AND epoch = $3`

func (e *entry) write(tx *database.Tx) error {
	query := appendEntry
	if tx.Shared() {
		// Decisions are made in another lane, so the row is locked to keep the claim standing until the commit.
		query = appendEntry + " FOR SHARE"
	}
	claim := e.claim
	if err := tx.Must(ErrClaimLost, query, claim.Run, claim.Ordinal, claim.epoch, claim.version, e.data); err != nil {
		return err
	}
	for fact, data := range e.largeEvidence {
		err := tx.Do(`INSERT INTO evidence (run, ordinal, version, fact, data) VALUES ($1, $2, $3, $4, $5)`, claim.Run, claim.Ordinal, claim.version, fact, data)
		if err != nil {
			return err
		}
	}
	return nil
}

// WriteBatch is [appendEntry] for many claims, in one trip to PostgreSQL. None of the entries has large evidence.
func (*entry) WriteBatch(tx *database.Tx, all []database.Batchable) error {
	var ids, ordinals, epochs, versions []int64
	var data [][]byte
	for _, batchable := range all {
		e := batchable.(*entry)
		ids = append(ids, e.claim.Run)
		ordinals = append(ordinals, int64(e.claim.Ordinal))
		epochs = append(epochs, e.claim.epoch)
		versions = append(versions, e.claim.version)
		data = append(data, e.data)
	}
	added, err := tx.Exec(`INSERT INTO journal (run, ordinal, version, entry) SELECT e.run, e.ordinal, e.version, e.entry
		FROM unnest($1::bigint[], $2::integer[], $3::bigint[], $4::bigint[], $5::bytea[]) AS e (run, ordinal, epoch, version, entry),
		LATERAL (SELECT FROM scenarios WHERE run = e.run AND ordinal = e.ordinal AND epoch = e.epoch FOR SHARE) AS standing`,
		ids, ordinals, epochs, versions, data)
	if err != nil {
		return err
	}
	if added < int64(len(all)) {
		return ErrClaimLost
	}
	return nil
}
