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

// PutIfNew stores a resource, unless there is one with its id.
func (c *Collection[T]) PutIfNew(id string, item T) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, found := c.load(id); found {
		return nil
	}
	return c.save(id, item)
}

// Update changes the resource whose {id} is in a request's path, unless change fails.
func (c *Collection[T]) Update(r *http.Request, change func(*T) error) (T, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	id := filepath.Base(r.PathValue("id"))
	item, found := c.load(id)
	if !found {
		return item, ErrNotFound
	}
	if err := change(&item); err != nil {
		return item, err
	}
	return item, c.save(id, item)
}

func (c *Collection[T]) load(id string) (T, bool) {
	item, found := c.items[id]
	if found || c.Dir == "" {
		return item, found
	}
	encoded, err := os.ReadFile(filepath.Join(c.Dir, id))
	if err != nil {
		return item, false
	}
	err = json.Unmarshal(encoded, &item)
	return item, err == nil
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
