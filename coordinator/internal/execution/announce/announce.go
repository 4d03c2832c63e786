// Package announce keeps a running step service registered in Consul, for a host
// that has no Consul client. It calls only the service's Describe.
package announce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/internal/link"
	"github.com/stepmesh/stepmesh/registry/consul"
)

const (
	askEvery = 500 * time.Millisecond
	// maxUnanswered is how many questions in a row a service may leave unanswered. One that is only busy misses a few.
	maxUnanswered = 3
)

// Service says which service to announce, and where.
type Service struct {
	// Address is where this process reaches it.
	Address string
	// Advertise is the HOST:PORT at which coordinators do, if that is another.
	Advertise string
	// Environment, if set, is the only one that the service may name.
	Environment string
	Consul      string
	// Tell is told of each change.
	Tell func(news string)
}

type keeper struct {
	Service
	peer         *link.Peer
	registration *consul.Registration
	// announced is who the registration is for.
	announced link.Identity
	// settled says that the service has been registered, so that the settings are right.
	settled  bool
	silences int
	told     string
}

// Keep registers whichever instance answers at the address, for as long as it takes
// steps, until ctx ends. It waits for a service that is not there yet. It fails only
// if the first instance cannot be registered.
func Keep(ctx context.Context, service Service) error {
	var pool link.Pool
	defer pool.Close()
	peer, err := pool.Peer(service.Address)
	if err != nil {
		return err
	}
	k := &keeper{Service: service, peer: peer}
	defer k.withdraw()
	for {
		if err := k.look(ctx); err != nil && ctx.Err() == nil {
			if !k.settled {
				return err
			}
			k.tell(err.Error() + "; trying again")
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(askEvery):
		}
	}
}

func (k *keeper) look(ctx context.Context) error {
	identity, err := k.peer.Describe(ctx)
	if ctx.Err() != nil {
		return nil
	}
	if err != nil {
		k.silences++
		if k.registration == nil || k.peer.Refused() || k.silences >= maxUnanswered {
			k.withdraw()
			k.tell(fmt.Sprintf("Waiting for a service at %s: %v", k.Address, err))
		}
		return nil
	}
	k.silences = 0
	if identity.Draining {
		k.withdraw()
		k.tell(fmt.Sprintf("Team %s at %s is draining.", identity.Manifest.GetTeam(), k.Address))
		return nil
	}
	if k.registration != nil && identity.StartupID == k.announced.StartupID && identity.Manifest.Hash == k.announced.Manifest.Hash {
		return nil
	}
	k.withdraw()
	return k.register(ctx, identity)
}

func (k *keeper) register(ctx context.Context, identity link.Identity) (err error) {
	team := identity.Manifest.GetTeam()
	// Only a service that knows its environment refuses another's steps, and lingers when it is stopped.
	if identity.Environment == "" {
		return fmt.Errorf("team %s at %s names no environment: start it with STEPMESH_REGISTER=%s", team, k.Address, cmp.Or(k.Environment, "NAME"))
	}
	if k.Environment != "" && identity.Environment != k.Environment {
		return fmt.Errorf("team %s at %s serves environment %s, not %s", team, k.Address, identity.Environment, k.Environment)
	}
	address, err := k.advertised()
	if err != nil {
		return err
	}
	k.registration, err = consul.Register(ctx, k.Consul, consul.Instance{
		Environment: identity.Environment, Manifest: identity.Manifest, Address: address, StartupID: identity.StartupID,
	})
	if err != nil {
		return err
	}
	k.announced = identity
	k.settled = true
	k.tell(fmt.Sprintf("Team %s is registered in environment %s, at %s.", team, identity.Environment, address))
	return nil
}

func (k *keeper) advertised() (string, error) {
	own, secure := strings.CutPrefix(k.Address, link.TLSPrefix)
	address := strings.TrimPrefix(cmp.Or(k.Advertise, own), link.TLSPrefix)
	if _, _, err := net.SplitHostPort(address); err != nil {
		return "", fmt.Errorf("%q is no address to advertise: write HOST:PORT", address)
	}
	if secure || !link.Loopback(own) {
		return link.TLSPrefix + address, nil
	}
	if !link.Loopback(address) {
		return "", errors.New("coordinators reach " + address + " only over TLS: give the service its certificates, and announce " + link.TLSPrefix + own)
	}
	return address, nil
}

func (k *keeper) withdraw() {
	if k.registration == nil {
		return
	}
	news := fmt.Sprintf("Team %s at %s has left Consul.", k.announced.Manifest.GetTeam(), k.Address)
	if err := k.registration.Close(); err != nil {
		news = fmt.Sprintf("Could not leave Consul, which will notice by itself: %v", err)
	}
	k.registration = nil
	k.tell(news)
}

func (k *keeper) tell(news string) {
	if news != k.told {
		k.told = news
		k.Tell(news)
	}
}
