package consul

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/consul/api"
)

// Only the agent that has a registration can renew or remove it, and Consul's address may balance
// over several. So a call that meets another agent is made again, on a new connection.
const (
	passTries        = 16
	deregisterRounds = 8
)

func (r *Registration) pass(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var err error
	for range passTries {
		err = r.client.Agent().UpdateTTLOpts(r.service.ID, "", api.HealthPassing, new(api.QueryOptions).WithContext(ctx))
		if !errors.As(err, new(api.StatusError)) {
			return err
		}
		r.transport.CloseIdleConnections()
	}
	return err
}

// deregister goes by the catalog, as an agent may answer that it has removed what it never had.
func (r *Registration) deregister(ctx context.Context) error {
	query := new(api.QueryOptions).WithContext(ctx)
	var refusal error
	for round := range deregisterRounds {
		// Rounds of different lengths cannot fall into step with a balancer that takes turns.
		for range round + 1 {
			refusal = r.client.Agent().ServiceDeregisterOpts(r.service.ID, query)
			r.transport.CloseIdleConnections()
		}
		entries, _, err := r.client.Health().Service(r.service.Name, "", false, query)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(entries, func(entry *api.ServiceEntry) bool { return entry.Service.ID == r.service.ID }) {
			return nil
		}
	}
	return errors.Join(fmt.Errorf("an agent still has %s", r.service.ID), refusal)
}
