package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"sync"
	"time"
)

// coolingOff stands for the days that the law gives a borrower.
const coolingOff = time.Second

// message has all that any message may hold.
type message struct {
	Kind       string      `json:"-"`
	Case       string      `json:"case,omitempty"`
	File       string      `json:"file,omitempty"`
	Amount     json.Number `json:"amount,omitempty"`
	Repayment  string      `json:"repayment,omitempty"`
	Applicants []applicant `json:"applicants,omitempty"`
	Deed       string      `json:"deed,omitempty"`
	Entry      string      `json:"entry,omitempty"`
	Reason     string      `json:"reason,omitempty"`
}

type applicant struct {
	Name   string  `json:"name"   xml:"name"`
	Income float64 `json:"income" xml:"income"`
}

// channel translates messages to and from one interface.
type channel interface {
	read(body io.Reader) (message, error)
	write(m message) (status int, mediaType string, body []byte)
	pathOf(party string) string
}

// mortgage stays on the channel that started it.
type mortgage struct {
	message
	channel   channel
	replyTo   string
	confirmed time.Time
}

type hub struct {
	mu    sync.Mutex
	files map[string]*mortgage
}

func (h *hub) over(c channel) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		m, err := c.read(r.Body)
		m.File = cmp.Or(r.PathValue("file"), m.File)
		switch {
		case err != nil:
			m = rejection(err.Error())
		case m.File != "":
			m = h.payOut(m.File, c)
		default:
			m = h.apply(context.WithoutCancel(r.Context()), &mortgage{message: m, channel: c, replyTo: r.Header.Get("Reply-To")})
		}
		status, mediaType, body := c.write(m)
		w.Header().Set("Content-Type", mediaType)
		w.WriteHeader(status)
		_, _ = w.Write(body)
	}
}

func rejection(reason string) message { return message{Kind: "Rejection", Reason: reason} }

func (h *hub) apply(ctx context.Context, m *mortgage) message {
	income := 0.0
	for _, a := range m.Applicants {
		income += a.Income
	}
	if amount, err := m.Amount.Float64(); err != nil || amount > 5*income {
		return rejection("the loan is more than five times the income")
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	file := fmt.Sprint("F-", len(h.files)+1)
	h.files[file] = m
	go func() {
		if err := h.register(ctx, m); err != nil {
			log.Printf("%s: %v", file, err)
		}
	}()
	return message{Kind: "Receipt", File: file}
}

func (h *hub) register(ctx context.Context, m *mortgage) error {
	deed, err := m.call(ctx, "notary", message{Kind: "DeedOrder", Case: m.Case, Amount: m.Amount, Repayment: m.Repayment, Applicants: m.Applicants})
	if err != nil {
		return err
	}
	entry, err := m.call(ctx, "registry", message{Kind: "Registration", Case: m.Case, Deed: deed.Deed})
	if err != nil {
		return err
	}
	h.mu.Lock()
	m.confirmed = time.Now()
	h.mu.Unlock()
	_, err = m.call(ctx, "bank", message{Kind: "Confirmation", Case: m.Case, Amount: m.Amount, Repayment: m.Repayment, Entry: entry.Entry})
	return err
}

func (m *mortgage) call(ctx context.Context, party string, request message) (message, error) {
	_, mediaType, body := m.channel.write(request)
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, m.replyTo+m.channel.pathOf(party), bytes.NewReader(body))
	if err != nil {
		return message{}, err
	}
	r.Header.Set("Content-Type", mediaType)
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		return message{}, err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusAccepted:
		return message{}, nil
	case http.StatusOK:
		return m.channel.read(response.Body)
	}
	return message{}, fmt.Errorf("the %s answers %s", party, response.Status)
}

func (h *hub) payOut(file string, c channel) message {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch m := h.files[file]; {
	case m == nil || m.channel.pathOf("") != c.pathOf(""):
		return rejection("this channel has no such file")
	case m.confirmed.IsZero() || time.Since(m.confirmed) < coolingOff:
		return rejection("the cooling-off time has not ended")
	default:
		return message{Kind: "Payout", Amount: m.Amount, Repayment: m.Repayment}
	}
}
