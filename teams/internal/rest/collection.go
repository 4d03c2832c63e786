package rest

import (
	"net/http"
	"sync"
)

// Collection keeps resources in memory, by id. Its zero value is ready for use.
type Collection[T any] struct {
	mu    sync.Mutex
	items map[string]T
}

// Put stores a resource and returns it.
func (c *Collection[T]) Put(id string, item T) T {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.items == nil {
		c.items = map[string]T{}
	}
	c.items[id] = item
	return item
}

// Update changes the resource whose {id} is in a request's path, unless change fails.
func (c *Collection[T]) Update(r *http.Request, change func(*T) error) (T, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	item, ok := c.items[r.PathValue("id")]
	if !ok {
		return item, ErrNotFound
	}
	err := change(&item)
	if err == nil {
		c.items[r.PathValue("id")] = item
	}
	return item, err
}

// Get is a handler that returns the resource whose {id} is in the path.
func (c *Collection[T]) Get(r *http.Request, _ struct{}) (T, error) {
	return c.Update(r, func(*T) error { return nil })
}
