package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/shopspring/decimal"
)

// pay takes the money from the payer at once. The payee gets it in the next batch.
func (w *wallet) pay(out http.ResponseWriter, in *http.Request) error {
	payer, err := w.signedIn(in)
	if err != nil {
		return err
	}
	var given struct {
		Payee  string
		Amount decimal.Decimal
	}
	err = json.NewDecoder(in.Body).Decode(&given)
	if err != nil || !given.Amount.IsPositive() || !given.Amount.Equal(given.Amount.Round(2)) {
		return refusal{http.StatusBadRequest, "give a payee, and an amount in whole cents"}
	}
	booked := given.Amount
	if w.fault == "lost-cents" {
		booked = booked.Floor()
	}
	var id int64
	err = w.db.QueryRow(in.Context(), `
		WITH debited AS (UPDATE customers SET balance = balance - $3 WHERE id = $1 AND balance >= $3 RETURNING id)
		INSERT INTO payments (payer, payee, amount) SELECT id, $2, $3 FROM debited RETURNING id`, payer, given.Payee, booked.String()).Scan(&id)
	if errors.Is(err, pgx.ErrNoRows) {
		return refusal{http.StatusUnprocessableEntity, "the balance is too low"}
	}
	if err != nil {
		return err
	}
	payment := map[string]any{"id": id, "payer": payer, "payee": given.Payee, "amount": json.Number(given.Amount.String())}
	if err := w.announce(payment); err != nil {
		return err
	}
	return reply(out, http.StatusAccepted, payment)
}

func (w *wallet) announce(payment map[string]any) error {
	event, err := json.Marshal(payment)
	if err != nil {
		return err
	}
	if w.fault == "double-event" {
		_ = w.events.Publish("payments.accepted", event)
	}
	return w.events.Publish("payments.accepted", event)
}

// runBatches settles the pending payments every second, and credits the payees who are customers.
func (w *wallet) runBatches(ctx context.Context) {
	if w.fault == "no-batch" {
		return
	}
	for range time.Tick(time.Second) {
		_, err := w.db.Exec(ctx, `
			WITH settled AS (UPDATE payments SET state = 'settled' WHERE state = 'pending' RETURNING payee, amount)
			UPDATE customers SET balance = balance + due.amount
			FROM (SELECT payee, sum(amount) AS amount FROM settled GROUP BY payee) AS due WHERE email = due.payee`)
		if err != nil {
			log.Printf("batch: %v", err)
		}
	}
}
