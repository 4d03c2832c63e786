package main

import (
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/stepmesh/stepmesh/teams/internal/rest"
)

// version is the same in the spans and in the manifest, as the release gate asks.
const version = "4.1.0"

// Refunds are paid in a batch, which runs every batchEvery and takes those that
// are at least clearing old. A real one would run each evening.
const (
	batchEvery = time.Second
	clearing   = time.Second
)

type account struct {
	URL      string          `json:"url"`
	Holder   string          `json:"holder"`
	Balance  decimal.Decimal `json:"balance"`
	Bookings []booking       `json:"bookings"`
	// Queue holds the refunds that wait for a batch.
	Queue []booking `json:"queue"`
}

// file is an account with what the bank keeps to itself.
type file struct {
	account
	Token string
	// Seen holds the idempotency keys of the requests that were carried out.
	Seen []string
}

type booking struct {
	Kind   string          `json:"kind"`
	Amount decimal.Decimal `json:"amount"`
	Batch  time.Time       `json:"batch,omitzero"`
}

type opened struct {
	URL   string `json:"url"`
	Token string `json:"token"`
}

type bank struct {
	*rest.Server
	accounts rest.Collection[file]
	// prepared holds the accounts at foreign banks, by IBAN.
	prepared map[string]prepared
}

func start() (*rest.Server, error) {
	server, err := rest.Start("finance", version)
	if err != nil {
		return nil, err
	}
	b := &bank{Server: server, accounts: rest.Collection[file]{Dir: os.Getenv("STEPMESH_STATE")}}
	if err := b.prepare(); err != nil {
		server.Close()
		return nil, err
	}
	rest.Handle(server, "POST /accounts", b.open)
	rest.Handle(server, "GET /accounts/{id}", b.statement)
	rest.Handle(server, "POST /accounts/{id}/charges", b.charge)
	rest.Handle(server, "POST /accounts/{id}/refunds", b.refund)
	rest.Handle(server, "POST /accounts/{id}/sign-ins", b.signIn)
	rest.Handle(server, "POST /accounts/{id}/resets", b.reset)
	return server, nil
}

func (b *bank) open(_ *http.Request, wanted account) (opened, error) {
	id, url := b.NewID("accounts")
	a := file{account: account{URL: url, Holder: wanted.Holder}, Token: rand.Text()}
	a.book(booking{Kind: "deposit", Amount: wanted.Balance})
	_, err := b.accounts.Put(id, a)
	return opened{url, a.Token}, err
}

func (a *account) book(entry booking) {
	a.Bookings = append(a.Bookings, entry)
	a.Balance = a.Balance.Add(entry.Amount)
}

// update brings an account up to date with the batches that have run, and then
// changes it, once for each idempotency key.
func (b *bank) update(r *http.Request, change func(*file) error) (account, error) {
	changed, err := b.accounts.Update(r, func(a *file) error {
		for len(a.Queue) > 0 && !a.Queue[0].Batch.After(time.Now()) {
			a.book(a.Queue[0])
			a.Queue = a.Queue[1:]
		}
		key := r.Header.Get("Idempotency-Key")
		if slices.Contains(a.Seen, key) {
			return nil
		}
		if key != "" {
			a.Seen = append(a.Seen, key)
		}
		return change(a)
	})
	return changed.account, err
}

func (b *bank) statement(r *http.Request, _ struct{}) (account, error) {
	return b.update(r, func(*file) error { return nil })
}

func (b *bank) charge(r *http.Request, entry booking) (account, error) {
	return b.update(r, func(a *file) error {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+a.Token)) != 1 {
			return &rest.Error{Status: http.StatusUnauthorized, Message: "the payment is not authorised"}
		}
		if a.Balance.LessThan(entry.Amount) {
			return rest.Refuse("the balance is too low")
		}
		a.book(booking{Kind: "purchase", Amount: entry.Amount.Neg()})
		return nil
	})
}

func (b *bank) refund(r *http.Request, entry booking) (account, error) {
	return b.update(r, func(a *file) error {
		batch := time.Now().Add(clearing + batchEvery).Truncate(batchEvery)
		a.Queue = append(a.Queue, booking{Kind: "refund", Amount: entry.Amount, Batch: batch})
		return nil
	})
}
