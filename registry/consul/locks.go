package consul

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/consul/api"
)

// ErrDenied says that the token may not take an environment's locks.
var ErrDenied = errors.New("the Consul token cannot take locks")

// LockKey is the key in which the coordinators of an environment keep its locks. Its value is opaque here.
type LockKey struct {
	kv   *api.KV
	name string
}

// Locks returns the key of the directory's environment.
func (d *Directory) Locks() LockKey { return lockKey(d.client, d.environment) }

// LocksOf returns the key of an environment, for a caller that needs no teams. done closes its connections.
func LocksOf(address, environment string) (key LockKey, done func(), err error) {
	client, transport, err := newClient(address)
	if err != nil {
		return LockKey{}, nil, err
	}
	return lockKey(client, environment), transport.CloseIdleConnections, nil
}

func lockKey(client *api.Client, environment string) LockKey {
	return LockKey{kv: client.KV(), name: "stepmesh/" + environment + "/locks"}
}

// Read returns the latest value and its version. Both are zero if there is none.
func (k LockKey) Read(ctx context.Context) (value []byte, version uint64, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	pair, _, err := k.kv.Get(k.name, (&api.QueryOptions{RequireConsistent: true}).WithContext(ctx))
	if err != nil || pair == nil {
		return nil, 0, k.explain(err)
	}
	return pair.Value, pair.ModifyIndex, nil
}

// Swap stores a value, unless the key has changed since a version.
func (k LockKey) Swap(ctx context.Context, value []byte, version uint64) (swapped bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	swapped, _, err = k.kv.CAS(&api.KVPair{Key: k.name, Value: value, ModifyIndex: version}, new(api.WriteOptions).WithContext(ctx))
	return swapped, k.explain(err)
}

// CheckAccess returns [ErrDenied] if Consul refuses the token a write. It changes nothing, and a Consul that is away refuses nothing.
func (k LockKey) CheckAccess(ctx context.Context) error {
	const noSuchVersion = 1 << 62
	_, err := k.Swap(ctx, nil, noSuchVersion)
	if errors.Is(err, ErrDenied) {
		return err
	}
	return nil
}

func (k LockKey) explain(err error) error {
	if !forbidden(err) {
		return err
	}
	return fmt.Errorf(`%w, which every run needs to keep clear of @exclusive. Add to its policy: key %q { policy = "write" }`, ErrDenied, k.name)
}
