package main

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/mail"
	"net/smtp"

	"github.com/jackc/pgx/v5"
	"golang.org/x/crypto/bcrypt"
)

func (w *wallet) signUp(out http.ResponseWriter, in *http.Request) error {
	var given struct{ Email, Password string }
	if err := json.NewDecoder(in.Body).Decode(&given); err != nil {
		return refusal{http.StatusBadRequest, err.Error()}
	}
	address, err := mail.ParseAddress(given.Email)
	if err != nil || given.Password == "" {
		return refusal{http.StatusBadRequest, "give an address and a password"}
	}
	hash, err := bcrypt.GenerateFromPassword([]byte(given.Password), bcrypt.MinCost)
	if err != nil {
		return refusal{http.StatusBadRequest, err.Error()}
	}
	token := rand.Text()
	var id int64
	err = w.db.QueryRow(in.Context(), `INSERT INTO customers (email, password, confirmation) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING RETURNING id`,
		address.Address, hash, token).Scan(&id)
	if errors.Is(err, pgx.ErrNoRows) {
		return refusal{http.StatusConflict, "that address is taken"}
	}
	if err != nil {
		return err
	}
	if err := w.sendConfirmation(address.Address, token); err != nil {
		return err
	}
	return reply(out, http.StatusCreated, map[string]any{"id": id, "email": address.Address})
}

func (w *wallet) sendConfirmation(to, token string) error {
	if w.fault == "wrong-link" {
		token = rand.Text()
	}
	const from = "wallet@example.com"
	message := fmt.Appendf(nil, "From: %s\r\nTo: %s\r\nSubject: Confirm your address\r\n\r\nOpen http://%s/confirm?token=%s to begin.\r\n", from, to, w.address, token)
	return smtp.SendMail(w.smtp, nil, from, []string{to}, message)
}

func (w *wallet) confirm(out http.ResponseWriter, in *http.Request) error {
	result, err := w.db.Exec(in.Context(), `UPDATE customers SET confirmation = NULL WHERE confirmation = $1`, in.FormValue("token"))
	if err != nil {
		return err
	}
	if result.RowsAffected() == 0 {
		return refusal{http.StatusNotFound, "that link is unknown, or has been used"}
	}
	out.WriteHeader(http.StatusNoContent)
	return nil
}

func (w *wallet) signIn(out http.ResponseWriter, in *http.Request) error {
	var id int64
	var hash []byte
	err := w.db.QueryRow(in.Context(), `SELECT id, password FROM customers WHERE email = $1 AND confirmation IS NULL`, in.PostFormValue("email")).Scan(&id, &hash)
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return err
	}
	if bcrypt.CompareHashAndPassword(hash, []byte(in.PostFormValue("password"))) != nil {
		return refusal{http.StatusUnauthorized, "no confirmed customer has that address and password"}
	}
	token := rand.Text()
	if _, err := w.db.Exec(in.Context(), `INSERT INTO sessions VALUES ($1, $2)`, token, id); err != nil {
		return err
	}
	http.SetCookie(out, &http.Cookie{Name: "session", Value: token, HttpOnly: true, SameSite: http.SameSiteStrictMode})
	http.Redirect(out, in, "/account", http.StatusSeeOther)
	return nil
}

// signedIn returns the customer whose cookie came with the request.
func (w *wallet) signedIn(in *http.Request) (id int64, err error) {
	signedOut := refusal{http.StatusUnauthorized, "sign in first"}
	cookie, err := in.Cookie("session")
	if err != nil {
		return 0, signedOut
	}
	err = w.db.QueryRow(in.Context(), `SELECT customer FROM sessions WHERE token = $1`, cookie.Value).Scan(&id)
	if errors.Is(err, pgx.ErrNoRows) {
		return 0, signedOut
	}
	return id, err
}

func (w *wallet) account(out http.ResponseWriter, in *http.Request) error {
	id, err := w.signedIn(in)
	if err != nil {
		return err
	}
	var email, balance string
	if err := w.db.QueryRow(in.Context(), `SELECT email, balance::text FROM customers WHERE id = $1`, id).Scan(&email, &balance); err != nil {
		return err
	}
	account := map[string]any{"id": id, "email": email, "balance": json.Number(balance)}
	if w.fault == "undescribed-reply" {
		delete(account, "id")
	}
	return reply(out, http.StatusOK, account)
}

// removeCustomer is for staff. It also removes the customer's sessions and payments.
func (w *wallet) removeCustomer(out http.ResponseWriter, in *http.Request) error {
	if subtle.ConstantTimeCompare([]byte(in.Header.Get("Authorization")), []byte("Bearer "+w.staffToken)) == 0 {
		return refusal{http.StatusUnauthorized, "only staff may do that"}
	}
	if w.fault != "payments-stay" {
		if _, err := w.db.Exec(in.Context(), `DELETE FROM payments WHERE payer = $1`, in.PathValue("id")); err != nil {
			return err
		}
	}
	result, err := w.db.Exec(in.Context(), `DELETE FROM customers WHERE id = $1`, in.PathValue("id"))
	if err != nil {
		return err
	}
	if result.RowsAffected() == 0 {
		return refusal{http.StatusNotFound, "no such customer"}
	}
	out.WriteHeader(http.StatusNoContent)
	return nil
}
