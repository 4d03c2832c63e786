// Package paging cuts the lists of the API into pages, and puts them together again. It does no I/O.
package paging

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
)

const (
	defaultSize = 100
	// MaxSize is the most items on a page.
	MaxSize = 1000
)

// Request asks for a page of a list.
type Request interface {
	GetPageSize() uint32
	GetPageToken() string
}

// ByKey returns the items that a request asks for, and the token of the next page. That holds
// the key after which list goes on, so a list that changes meanwhile repeats and skips nothing.
func ByKey[T, K any](r Request, list func(after K, n int) ([]T, error), key func(T) K) ([]T, string, error) {
	after, err := decode[K](r.GetPageToken())
	if err != nil {
		return nil, "", refusal.Invalid("the page token is not one that this list gave")
	}
	size := int(min(cmp.Or(r.GetPageSize(), defaultSize), MaxSize))
	items, err := list(after, size+1)
	if err != nil {
		return nil, "", err
	}
	if len(items) <= size {
		return items, "", nil
	}
	encoded, err := json.Marshal(key(items[size-1]))
	if err != nil {
		return nil, "", err
	}
	return items[:size], base64.RawURLEncoding.EncodeToString(encoded), nil
}

func decode[K any](token string) (key K, err error) {
	if token == "" {
		return key, nil
	}
	decoded, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil {
		return key, err
	}
	err = json.Unmarshal(decoded, &key)
	return key, err
}

// ByPosition pages through items that are all at hand.
func ByPosition[T any](r Request, all []T) ([]T, string, error) {
	list := func(from uint32, n int) ([]uint32, error) {
		var positions []uint32
		for i := from; int64(i) < int64(len(all)) && len(positions) < n; i++ {
			positions = append(positions, i)
		}
		return positions, nil
	}
	positions, token, err := ByKey(r, list, func(i uint32) uint32 { return i + 1 })
	if err != nil || len(positions) == 0 {
		return nil, "", err
	}
	return all[positions[0]:][:len(positions)], token, nil
}

// Response is a page of a list.
type Response interface {
	proto.Message
	GetNextPageToken() string
}

// All asks for every page of a list, and returns them as one.
func All[Q proto.Message, A Response](ctx context.Context, list func(context.Context, Q) (A, error), request Q) (A, error) {
	var none A
	request = proto.CloneOf(request)
	set(request, "page_size", uint32(MaxSize))
	all, err := list(ctx, request)
	if err != nil {
		return none, err
	}
	for all.GetNextPageToken() != "" {
		set(request, "page_token", all.GetNextPageToken())
		set(all, "next_page_token", "")
		more, err := list(ctx, request)
		if err != nil {
			return none, err
		}
		proto.Merge(all, more)
	}
	return all, nil
}

func set(m proto.Message, field protoreflect.Name, value any) {
	reflected := m.ProtoReflect()
	reflected.Set(reflected.Descriptor().Fields().ByName(field), protoreflect.ValueOf(value))
}
