package main

import (
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/stepmesh/stepmesh/teams/internal/rest"
)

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

	token string
	// seen holds the idempotency keys of the requests that were carried out.
	seen []string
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
	accounts rest.Collection[account]
}

func start() (*rest.Server, error) {
	server, err := rest.Start("finance")
	if err != nil {
		return nil, err
	}
	b := &bank{Server: server}
	rest.Handle(server, "POST /accounts", b.open)
	rest.Handle(server, "GET /accounts/{id}", b.statement)
	rest.Handle(server, "POST /accounts/{id}/charges", b.charge)
	rest.Handle(server, "POST /accounts/{id}/refunds", b.refund)
	return server, nil
}

func (b *bank) open(_ *http.Request, wanted account) (opened, error) {
	id, url := b.NewID("accounts")
	a := account{URL: url, Holder: wanted.Holder, token: rand.Text()}
	a.book(booking{Kind: "deposit", Amount: wanted.Balance})
	b.accounts.Put(id, a)
	return opened{url, a.token}, nil
}

func (a *account) book(entry booking) {
	a.Bookings, a.Balance = append(a.Bookings, entry), a.Balance.Add(entry.Amount)
}

// update brings an account up to date with the batches that have run, and then
// changes it, once for each idempotency key.
func (b *bank) update(r *http.Request, change func(*account) error) (account, error) {
	return b.accounts.Update(r, func(a *account) error {
		for len(a.Queue) > 0 && !a.Queue[0].Batch.After(time.Now()) {
			a.book(a.Queue[0])
			a.Queue = a.Queue[1:]
		}
		if key := r.Header.Get("Idempotency-Key"); slices.Contains(a.seen, key) {
			return nil
		} else if key != "" {
			a.seen = append(a.seen, key)
		}
		return change(a)
	})
}

func (b *bank) statement(r *http.Request, _ struct{}) (account, error) {
	return b.update(r, func(*account) error { return nil })
}

func (b *bank) charge(r *http.Request, entry booking) (account, error) {
	return b.update(r, func(a *account) error {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+a.token)) != 1 {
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
	return b.update(r, func(a *account) error {
		batch := time.Now().Add(clearing + batchEvery).Truncate(batchEvery)
		a.Queue = append(a.Queue, booking{Kind: "refund", Amount: entry.Amount, Batch: batch})
		return nil
	})
}
