package main

import (
	"fmt"
	"net/http"
	"strconv"

	"github.com/stepmesh/stepmesh/teams/internal/rest"
)

// version is the same in the spans and in the manifest, as the release gate asks.
const version = "2.3.0"

// shelf holds the pairs of one size.
type shelf struct {
	URL   string `json:"url"`
	Size  string `json:"size"`
	Pairs int    `json:"pairs"`
	Bin   string `json:"bin,omitempty"`
}

type warehouse struct {
	*rest.Server
	shelves rest.Collection[shelf]
}

func start() (*rest.Server, error) {
	server, err := rest.Start("inventory", version)
	if err != nil {
		return nil, err
	}
	w := &warehouse{Server: server}
	rest.Handle(server, "POST /shelves", w.fill)
	rest.Handle(server, "GET /shelves/{id}", w.shelves.Get)
	rest.Handle(server, "POST /shelves/{id}/picks", w.pick)
	rest.Handle(server, "POST /shelves/{id}/restocks", w.restock)
	return server, nil
}

func (w *warehouse) fill(_ *http.Request, s shelf) (shelf, error) {
	id, url := w.NewID("shelves")
	return w.shelves.Put(id, shelf{URL: url, Size: s.Size, Pairs: s.Pairs})
}

func (w *warehouse) pick(r *http.Request, _ struct{}) (shelf, error) {
	return w.shelves.Update(r, func(s *shelf) error {
		if s.Pairs == 0 {
			return rest.Refuse("size %s is sold out", s.Size)
		}
		s.Pairs--
		return nil
	})
}

func (w *warehouse) restock(r *http.Request, _ struct{}) (shelf, error) {
	return w.shelves.Update(r, func(s *shelf) (err error) {
		s.Pairs++
		s.Bin, err = returnsBin(s.Size)
		return err
	})
}

// returnsBin forgets that half sizes exist. The scenario tagged @faulty meets this fault.
func returnsBin(size string) (string, error) {
	whole, err := strconv.Atoi(size)
	if err != nil {
		return "", fmt.Errorf("choosing a bin: %w", err)
	}
	return fmt.Sprintf("R%d", whole/5), nil
}
