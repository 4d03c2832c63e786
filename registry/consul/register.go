package consul

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/consul/api"

	"github.com/stepmesh/stepmesh/internal/link"
	"github.com/stepmesh/stepmesh/registry"
)

const (
	heartbeatEvery = 3 * time.Second
	checkTTL       = 10 * time.Second
	// upkeepEvery counts heartbeats.
	upkeepEvery = 10
	// keepUnused is how long a manifest that no instance has stays in the store. It
	// is far longer than an agent takes to tell the servers about a new instance.
	keepUnused  = time.Hour
	callTimeout = 5 * time.Second
)

// Instance is what a step service says about itself when it registers.
type Instance struct {
	Environment string
	Manifest    *registry.Manifest
	// Address is where coordinators reach it: HOST:PORT, after [link.TLSPrefix] if it uses TLS.
	Address   string
	StartupID string
}

// Registration keeps one instance registered and healthy.
type Registration struct {
	client    *api.Client
	transport *http.Transport
	service   *api.AgentServiceRegistration
	prefix    string
	hash      string
	manifest  []byte
	// since orders the team's manifests from old to new.
	since time.Time
	stop  context.CancelFunc
	done  chan struct{}
}

// Register publishes the instance's manifest and registers it with the agent at
// address. It registers again whenever the agent has forgotten it.
func Register(ctx context.Context, address string, instance Instance) (*Registration, error) {
	if err := registry.CheckName("an environment", instance.Environment); err != nil {
		return nil, err
	}
	r := &Registration{
		prefix: teamPrefix(instance.Environment, instance.Manifest.GetTeam()),
		hash:   instance.Manifest.Hash, since: time.Now(), done: make(chan struct{}),
	}
	var err error
	r.client, r.transport, err = newClient(address)
	if err != nil {
		return nil, err
	}
	r.service, err = instance.service()
	if err != nil {
		return nil, err
	}
	r.manifest, err = pack(instance.Manifest)
	if err != nil {
		return nil, err
	}
	if err := r.register(ctx); err != nil {
		return nil, fmt.Errorf("registering in Consul: %w", err)
	}
	ctx, r.stop = context.WithCancel(context.WithoutCancel(ctx))
	go r.beat(ctx)
	return r, nil
}

func (i Instance) service() (*api.AgentServiceRegistration, error) {
	hostPort, secure := strings.CutPrefix(i.Address, link.TLSPrefix)
	host, portText, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	port, err := strconv.Atoi(portText)
	name := serviceName(i.Environment, i.Manifest.GetTeam())
	id := name + "-" + i.StartupID
	return &api.AgentServiceRegistration{
		ID: id, Name: name, Address: host, Port: port,
		Meta: map[string]string{metaManifest: i.Manifest.Hash, metaTLS: strconv.FormatBool(secure)},
		Check: &api.AgentServiceCheck{
			CheckID: id, TTL: checkTTL.String(), Status: api.HealthPassing, DeregisterCriticalServiceAfter: "1m",
		},
	}, err
}

// register stores the manifest first, so that no coordinator meets a hash that it cannot look up.
func (r *Registration) register(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := r.put(ctx, manifestsKey+r.hash, r.manifest); err != nil {
		return err
	}
	if err := r.client.Agent().ServiceRegisterOpts(r.service, api.ServiceRegisterOpts{}.WithContext(ctx)); err != nil {
		return err
	}
	return r.put(ctx, lastKey, []byte(r.hash))
}

func (r *Registration) put(ctx context.Context, key string, value []byte) error {
	pair := &api.KVPair{Key: r.prefix + key, Value: value, Flags: uint64(r.since.UnixMilli())}
	_, err := r.client.KV().Put(pair, new(api.WriteOptions).WithContext(ctx))
	return err
}

func (r *Registration) beat(ctx context.Context) {
	defer close(r.done)
	ticker := time.NewTicker(heartbeatEvery)
	defer ticker.Stop()
	for beats := 1; ; beats++ {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		err := r.pass(ctx)
		if err != nil {
			err = r.register(ctx)
		} else if beats%upkeepEvery == 0 {
			err = r.upkeep(ctx)
		}
		if err != nil && ctx.Err() == nil {
			slog.Warn("cannot keep the registration in Consul; trying again", "service", r.service.Name, "error", err)
		}
	}
}

// upkeep makes sure that this manifest is stored and that the last seen one is
// alive, and deletes those that nothing has used for long.
func (r *Registration) upkeep(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	query := new(api.QueryOptions).WithContext(ctx)
	pairs, _, err := r.client.KV().List(r.prefix, query)
	if err != nil {
		return err
	}
	registered, healthy, err := r.hashesInUse(query)
	if err != nil {
		return err
	}
	stored := false
	last := ""
	for _, pair := range pairs {
		hash, isManifest := strings.CutPrefix(pair.Key, r.prefix+manifestsKey)
		switch {
		case pair.Key == r.prefix+lastKey:
			last = string(pair.Value)
		case hash == r.hash:
			stored = true
		case isManifest && !registered[hash] && time.Since(time.UnixMilli(int64(pair.Flags))) > keepUnused:
			if _, _, err := r.client.KV().DeleteCAS(pair, new(api.WriteOptions).WithContext(ctx)); err != nil {
				return err
			}
		}
	}
	if !stored {
		return r.register(ctx)
	}
	if !healthy[last] {
		return r.put(ctx, lastKey, []byte(r.hash))
	}
	return nil
}

func (r *Registration) hashesInUse(query *api.QueryOptions) (registered, healthy map[string]bool, err error) {
	entries, _, err := r.client.Health().Service(r.service.Name, "", false, query)
	registered = map[string]bool{}
	healthy = map[string]bool{}
	for _, entry := range entries {
		instance := instanceOf(entry)
		registered[instance.ManifestHash] = true
		healthy[instance.ManifestHash] = healthy[instance.ManifestHash] || instance.Healthy
	}
	return registered, healthy, err
}

// Close takes the instance out of Consul. The team keeps its steps.
func (r *Registration) Close() error {
	r.stop()
	<-r.done
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	upkeepErr := r.upkeep(ctx)
	if err := r.deregister(ctx); err != nil {
		return err
	}
	return upkeepErr
}

// Retire removes a team from an environment, so that it owns no step any more. It
// refuses one that has a healthy instance, which would only register again.
func Retire(ctx context.Context, address, environment, team string) error {
	client, _, err := newClient(address)
	err = errors.Join(err, registry.CheckName("a team", team))
	if err != nil {
		return err
	}
	entries, _, err := client.Health().Service(serviceName(environment, team), "", false, new(api.QueryOptions).WithContext(ctx))
	if err != nil {
		return err
	}
	for _, instance := range instancesOf(entries) {
		if instance.Healthy {
			return fmt.Errorf("team %s is still running in environment %s, at %s; stop it first", team, environment, instance.Address)
		}
	}
	_, err = client.KV().DeleteTree(teamPrefix(environment, team), new(api.WriteOptions).WithContext(ctx))
	return err
}
