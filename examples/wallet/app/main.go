// The wallet is the system under test of this example: a small payment service with a database, events, mail and a batch.
// It knows nothing of Stepmesh. WALLET_FAULT names a way for it to misbehave.
package main

import (
	"context"
	_ "embed"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/nats-io/nats.go"
)

//go:embed tables.sql
var tables string

type wallet struct {
	db     *pgxpool.Pool
	events *nats.Conn
	// address is where the wallet listens, and smtp where its mail goes.
	address, smtp string
	staffToken    string
	fault         string
}

func main() { log.Fatal(serve(context.Background())) }

func serve(ctx context.Context) error {
	db, err := pgxpool.New(ctx, os.Getenv("WALLET_DATABASE"))
	if err != nil {
		return err
	}
	if _, err := db.Exec(ctx, tables); err != nil {
		return err
	}
	events, err := nats.Connect(os.Getenv("WALLET_NATS"))
	if err != nil {
		return err
	}
	w := &wallet{
		db: db, events: events, address: os.Getenv("WALLET_LISTEN"), smtp: os.Getenv("WALLET_SMTP"),
		staffToken: os.Getenv("WALLET_STAFF_TOKEN"), fault: os.Getenv("WALLET_FAULT"),
	}
	go w.runBatches(ctx)

	mux := http.NewServeMux()
	mux.HandleFunc("GET /ready", func(http.ResponseWriter, *http.Request) {})
	mux.Handle("POST /customers", handler(w.signUp))
	mux.Handle("DELETE /customers/{id}", handler(w.removeCustomer))
	mux.Handle("GET /confirm", handler(w.confirm))
	mux.Handle("POST /sign-in", handler(w.signIn))
	mux.Handle("GET /account", handler(w.account))
	mux.Handle("POST /payments", handler(w.pay))
	server := &http.Server{Addr: w.address, Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	return server.ListenAndServe()
}
