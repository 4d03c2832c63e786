package main

import (
	"encoding/json"
	"errors"
	"log"
	"net/http"
)

// handler replies to an error: with its status if it is a refusal, and otherwise with 500.
type handler func(http.ResponseWriter, *http.Request) error

type refusal struct {
	status int
	reason string
}

func (r refusal) Error() string { return r.reason }

func (h handler) ServeHTTP(out http.ResponseWriter, in *http.Request) {
	in.Body = http.MaxBytesReader(out, in.Body, 1<<16)
	err := h(out, in)
	if err == nil {
		return
	}
	refused, ok := errors.AsType[refusal](err)
	if !ok {
		log.Printf("%s: %v", in.Pattern, err)
		refused = refusal{http.StatusInternalServerError, "see the log"}
	}
	_ = reply(out, refused.status, map[string]any{"reason": refused.reason})
}

func reply(out http.ResponseWriter, status int, body map[string]any) error {
	out.Header().Set("Content-Type", "application/json")
	out.WriteHeader(status)
	return json.NewEncoder(out).Encode(body)
}
