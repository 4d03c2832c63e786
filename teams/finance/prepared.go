package main

import (
	"crypto/rand"
	"crypto/subtle"
	_ "embed"
	"encoding/csv"
	"net/http"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/stepmesh/stepmesh/teams/internal/rest"
)

// preparedFile lists the accounts at foreign banks. No request can open one, so Stepmesh lends them from the same file.
//
//go:embed accounts.csv
var preparedFile string

// prepared is how somebody has set an account up by hand.
type prepared struct {
	Balance decimal.Decimal
	PIN     string
}

type credentials struct {
	Holder string `json:"holder"`
	PIN    string `json:"pin"`
}

// prepare opens those of the prepared accounts that an earlier process has not left.
func (b *bank) prepare() error {
	rows, err := csv.NewReader(strings.NewReader(preparedFile)).ReadAll()
	if err != nil {
		return err
	}
	b.prepared = map[string]prepared{}
	for _, row := range rows[1:] {
		iban := row[1]
		balance, err := decimal.NewFromString(row[3])
		if err != nil {
			return err
		}
		b.prepared[iban] = prepared{Balance: balance, PIN: row[4]}
		if err := b.accounts.PutIfNew(iban, b.asPrepared(iban)); err != nil {
			return err
		}
	}
	return nil
}

func (b *bank) asPrepared(iban string) file {
	a := file{account: account{URL: b.URL + "/accounts/" + iban}, Token: rand.Text()}
	a.book(booking{Kind: "deposit", Amount: b.prepared[iban].Balance})
	return a
}

func (b *bank) signIn(r *http.Request, given credentials) (opened, error) {
	known, found := b.prepared[r.PathValue("id")]
	if !found || subtle.ConstantTimeCompare([]byte(given.PIN), []byte(known.PIN)) != 1 {
		return opened{}, &rest.Error{Status: http.StatusUnauthorized, Message: "the account or its PIN is wrong"}
	}
	a, err := b.accounts.Update(r, func(a *file) error {
		a.Holder = given.Holder
		return nil
	})
	return opened{a.URL, a.Token}, err
}

// reset puts an account back as it was prepared.
func (b *bank) reset(r *http.Request, _ struct{}) (account, error) {
	iban := r.PathValue("id")
	if _, found := b.prepared[iban]; !found {
		return account{}, rest.ErrNotFound
	}
	a, err := b.accounts.Put(iban, b.asPrepared(iban))
	return a.account, err
}
