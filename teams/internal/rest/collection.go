package rest

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"sync"
)

// Collection keeps resources by id. Its zero value is ready for use, and has them only in memory.
type Collection[T any] struct {
	// Dir, unless it is empty, has a file for each resource, which outlasts the process.
	Dir string

	mu    sync.Mutex
	items map[string]T
}

// Put stores a resource and returns it.
func (c *Collection[T]) Put(id string, item T) (T, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return item, c.save(id, item)
}

// Update changes the resource whose {id} is in a request's path, unless change fails.
func (c *Collection[T]) Update(r *http.Request, change func(*T) error) (T, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	id := filepath.Base(r.PathValue("id"))
	item, ok := c.items[id]
	if !ok {
		if encoded, err := os.ReadFile(filepath.Join(c.Dir, id)); c.Dir == "" || err != nil || json.Unmarshal(encoded, &item) != nil {
			return item, ErrNotFound
		}
	}
	if err := change(&item); err != nil {
		return item, err
	}
	return item, c.save(id, item)
}

func (c *Collection[T]) save(id string, item T) error {
	if path := filepath.Join(c.Dir, id); c.Dir != "" {
		encoded, err := json.Marshal(item)
		if err != nil {
			return err
		}
		if err := os.WriteFile(path+".new", encoded, 0o600); err != nil {
			return err
		}
		if err := os.Rename(path+".new", path); err != nil {
			return err
		}
	}
	if c.items == nil {
		c.items = map[string]T{}
	}
	c.items[id] = item
	return nil
}

// Get is a handler that returns the resource whose {id} is in the path.
func (c *Collection[T]) Get(r *http.Request, _ struct{}) (T, error) {
	return c.Update(r, func(*T) error { return nil })
}
