package main

import (
	"errors"
	"net/http"
	"strings"

	"github.com/stepmesh/stepmesh/teams/internal/rest"
)

// version is the same in the spans and in the manifest, as the release gate asks.
const version = "1.8.2"

type order struct {
	ID       string `json:"id,omitempty"`
	URL      string `json:"url,omitempty"`
	Customer string `json:"customer"`
	Price    int    `json:"price"`
	// Account and Shelf are resources of finance and inventory.
	Account string `json:"account"`
	Shelf   string `json:"shelf"`
	Status  string `json:"status,omitempty"`
}

type shop struct {
	*rest.Server
	orders rest.Collection[order]
}

func start() (*rest.Server, error) {
	server, err := rest.Start("orders", version)
	if err != nil {
		return nil, err
	}
	s := &shop{Server: server}
	rest.Handle(server, "POST /orders", s.place)
	rest.Handle(server, "GET /orders/{id}", s.orders.Get)
	rest.Handle(server, "POST /orders/{id}/refund", s.refund)
	return server, nil
}

// place takes a pair from the shelf, and puts it back if the payment fails.
func (s *shop) place(r *http.Request, o order) (order, error) {
	if err := s.post(r, rest.Request{URL: o.Shelf + "/picks", Body: struct{}{}}); err != nil {
		return o, err
	}
	err := s.post(r, rest.Request{
		URL: o.Account + "/charges", Body: map[string]int{"amount": o.Price},
		Token: strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), IdempotencyKey: r.Header.Get("Idempotency-Key"),
	})
	if err != nil {
		return o, errors.Join(err, s.post(r, rest.Request{URL: o.Shelf + "/restocks", Body: struct{}{}}))
	}
	o.ID, o.URL = s.NewID("orders")
	o.Status = "open"
	return s.orders.Put(o.ID, o)
}

func (s *shop) post(r *http.Request, request rest.Request) error {
	_, err := rest.Call[struct{}](r.Context(), s.Client, request)
	return err
}

func (s *shop) refund(r *http.Request, _ struct{}) (order, error) {
	return s.orders.Update(r, func(o *order) error {
		if o.Status != "open" {
			return rest.Refuse("the order is already %s", o.Status)
		}
		o.Status = "refunded"
		return nil
	})
}
