package main

import (
	"crypto/rand"
	_ "embed"
	"errors"
	"html/template"
	"log"
	"net/http"
	"os"
	"sync"

	"github.com/shopspring/decimal"

	"github.com/stepmesh/stepmesh/teams/internal/rest"
)

// version is the same in the spans and in the manifest, as the release gate asks.
const version = "1.2.0"

const (
	cookieName = "visit"
	price      = 80
)

// customer is who has signed in, with the resources of finance and inventory that their page shows.
type customer struct {
	Name         string `json:"name"`
	Account      string `json:"account"`
	PaymentToken string `json:"paymentToken"`
	Shelf        string `json:"shelf"`
}

type signedIn struct {
	Cookie string `json:"cookie"`
}

// page is what the template shows. It has no customer for a stranger.
type page struct {
	Customer, Notice string
	Balance          decimal.Decimal
	Size             string
	Pairs, Price     int
}

//go:embed page.html
var pageText string

var pageTemplate = template.Must(template.New("").Parse(pageText))

// stale makes the page show the balance from before a purchase, to give a scenario something to find.
var stale = os.Getenv("STOREFRONT_FAULT") != ""

type front struct {
	*rest.Server
	orders string
	// visits holds each customer by the value of their cookie.
	visits sync.Map
}

func start(orders string) (*rest.Server, error) {
	server, err := rest.Start("storefront", version)
	if err != nil {
		return nil, err
	}
	f := &front{Server: server, orders: orders}
	rest.Handle(server, "POST /sign-ins", f.signIn)
	server.HandlePage("GET /{$}", f.page(f.look))
	server.HandlePage("POST /{$}", f.page(f.buy))
	return server, nil
}

func (f *front) signIn(_ *http.Request, c customer) (signedIn, error) {
	value := rand.Text()
	f.visits.Store(value, c)
	return signedIn{value}, nil
}

func (f *front) visitor(r *http.Request) (customer, bool) {
	sent, err := r.Cookie(cookieName)
	if err != nil {
		return customer{}, false
	}
	stored, _ := f.visits.Load(sent.Value)
	c, known := stored.(customer)
	return c, known
}

func (f *front) page(fill func(*http.Request, customer) (page, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c, known := f.visitor(r)
		if !known {
			show(w, http.StatusUnauthorized, page{Notice: "Please sign in."})
			return
		}
		p, err := fill(r, c)
		if err != nil {
			log.Printf("%s failed: %q", r.Pattern, err)
			show(w, http.StatusInternalServerError, page{Notice: "Something went wrong."})
			return
		}
		show(w, http.StatusOK, p)
	}
}

func show(w http.ResponseWriter, status int, p page) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_ = pageTemplate.Execute(w, p)
}

func (f *front) look(r *http.Request, c customer) (page, error) {
	account, err := rest.Call[struct{ Balance decimal.Decimal }](r.Context(), f.Client, rest.Request{URL: c.Account})
	if err != nil {
		return page{}, err
	}
	shelf, err := rest.Call[struct {
		Size  string
		Pairs int
	}](r.Context(), f.Client, rest.Request{URL: c.Shelf})
	return page{Customer: c.Name, Balance: account.Balance, Size: shelf.Size, Pairs: shelf.Pairs, Price: price}, err
}

func (f *front) buy(r *http.Request, c customer) (page, error) {
	before, err := f.look(r, c)
	if err != nil {
		return page{}, err
	}
	order := map[string]any{"customer": c.Name, "price": price, "account": c.Account, "shelf": c.Shelf}
	_, err = rest.Call[struct{}](r.Context(), f.Client, rest.Request{URL: f.orders + "/orders", Body: order, Token: c.PaymentToken})
	if refusal, ok := errors.AsType[*rest.Error](err); ok && refusal.Status == http.StatusConflict {
		before.Notice = "Sorry, " + refusal.Message + "."
		return before, nil
	}
	if err != nil {
		return page{}, err
	}
	after, err := f.look(r, c)
	after.Notice = "Thank you for your order."
	if stale {
		after.Balance = before.Balance
	}
	return after, err
}
