package app

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
)

const (
	defaultPage = 100
	// MaxPage is the most items on a page of a list.
	MaxPage = 1000
)

type pageRequest interface {
	GetPageSize() uint32
	GetPageToken() string
}

// page returns the items that a request asks for, and the token of the next page. That holds
// the key after which list goes on, so a list that changes meanwhile repeats and skips nothing.
func page[T, K any](r pageRequest, list func(after K, n int) ([]T, error), key func(T) K) ([]T, string, error) {
	var after K
	if token := r.GetPageToken(); token != "" {
		if decoded, err := base64.RawURLEncoding.DecodeString(token); err != nil || json.Unmarshal(decoded, &after) != nil {
			return nil, "", invalid("the page token is not one that this list gave")
		}
	}
	size := int(min(cmp.Or(r.GetPageSize(), defaultPage), MaxPage))
	items, err := list(after, size+1)
	if err != nil || len(items) <= size {
		return items, "", err
	}
	encoded, err := json.Marshal(key(items[size-1]))
	return items[:size], base64.RawURLEncoding.EncodeToString(encoded), err
}

// pageOf pages through items that are all at hand, by their positions.
func pageOf[T any](r pageRequest, all []T) ([]T, string, error) {
	positions, token, err := page(r, func(from uint32, n int) (positions []uint32, _ error) {
		for i := from; int64(i) < int64(len(all)) && len(positions) < n; i++ {
			positions = append(positions, i)
		}
		return positions, nil
	}, func(i uint32) uint32 { return i + 1 })
	if len(positions) == 0 {
		return nil, "", err
	}
	return all[positions[0]:][:len(positions)], token, err
}

// All gathers every page of a list. list returns the items for a page token, and the next token.
func All[T any](list func(token string) ([]T, string, error)) (all []T, err error) {
	for token := ""; ; {
		var items []T
		items, token, err = list(token)
		if all = append(all, items...); err != nil || token == "" {
			return all, err
		}
	}
}
