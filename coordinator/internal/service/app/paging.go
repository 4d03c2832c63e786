package app

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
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

// Paged is the answer of a list.
type Paged interface {
	proto.Message
	GetNextPageToken() string
}

// All asks for every page of a list, and returns them as one.
func All[Q proto.Message, A Paged](ctx context.Context, list func(context.Context, Q) (A, error), question Q) (all A, err error) {
	question = proto.CloneOf(question)
	set := func(m proto.Message, name protoreflect.Name, value any) {
		m.ProtoReflect().Set(m.ProtoReflect().Descriptor().Fields().ByName(name), protoreflect.ValueOf(value))
	}
	set(question, "page_size", uint32(MaxPage))
	all, err = list(ctx, question)
	for err == nil && all.GetNextPageToken() != "" {
		set(question, "page_token", all.GetNextPageToken())
		set(all, "next_page_token", "")
		var more A
		more, err = list(ctx, question)
		proto.Merge(all, more)
	}
	return all, err
}
