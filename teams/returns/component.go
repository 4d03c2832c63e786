package main

import (
	"net/http"
	"os"

	"github.com/shopspring/decimal"

	"github.com/stepmesh/stepmesh/teams/internal/rest"
)

// version is the same in the spans and in the manifest, as the release gate asks.
const version = "3.0.1"

const returnDays = 30

// faulty closes the window a day early for worn shoes. Only the model in features/returns.cdt meets that.
var faulty = os.Getenv("RETURNS_FAULT") != ""

// parcel is a pair of shoes that comes back.
type parcel struct {
	Order     string `json:"order"`
	Condition string `json:"condition"`
	Days      int    `json:"days"`
}

type decision struct {
	Accepted bool            `json:"accepted"`
	Refund   decimal.Decimal `json:"refund"`
}

// sale is what returns needs to know of an order.
type sale struct {
	Price   decimal.Decimal `json:"price"`
	Account string          `json:"account"`
	Shelf   string          `json:"shelf"`
}

type desk struct{ *rest.Server }

func start() (*rest.Server, error) {
	server, err := rest.Start("returns", version)
	if err != nil {
		return nil, err
	}
	rest.Handle(server, "POST /returns", desk{server}.receive)
	return server, nil
}

func decide(p parcel, price decimal.Decimal) decision {
	switch {
	case p.Days > returnDays, faulty && p.Condition == "worn" && p.Days == returnDays:
		return decision{}
	case p.Condition == "unworn":
		return decision{true, price}
	default:
		return decision{true, price.Div(decimal.NewFromInt(2))}
	}
}

func (d desk) receive(r *http.Request, p parcel) (decision, error) {
	s, err := rest.Call[sale](r.Context(), d.Client, rest.Request{URL: p.Order})
	outcome := decide(p, s.Price)
	if err != nil || !outcome.Accepted {
		return decision{}, err
	}
	requests := []rest.Request{{URL: p.Order + "/refund", Body: struct{}{}}}
	if p.Condition == "unworn" {
		requests = append(requests, rest.Request{URL: s.Shelf + "/restocks", Body: struct{}{}})
	}
	requests = append(requests, rest.Request{
		URL: s.Account + "/refunds", Body: map[string]any{"amount": outcome.Refund}, IdempotencyKey: r.Header.Get("Idempotency-Key"),
	})
	for _, request := range requests {
		if _, err := rest.Call[struct{}](r.Context(), d.Client, request); err != nil {
			return decision{}, err
		}
	}
	return outcome, nil
}
