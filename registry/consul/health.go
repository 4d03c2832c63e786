package consul

import (
	"cmp"
	"fmt"
	"net"
	"strconv"

	"github.com/hashicorp/consul/api"

	"github.com/stepmesh/stepmesh/internal/link"
	"github.com/stepmesh/stepmesh/registry"
)

// instancesOf returns one instance for each process. Behind a balancer a process may be
// registered with several agents, under one id. It is healthy if any of them says so.
func instancesOf(entries []*api.ServiceEntry) []registry.Instance {
	var instances []registry.Instance
	positions := map[string]int{}
	for _, entry := range entries {
		instance := instanceOf(entry)
		process := entry.Service.ID + " " + instance.Address
		i, known := positions[process]
		if !known {
			positions[process] = len(instances)
			instances = append(instances, instance)
		} else if instance.Healthy {
			instances[i] = instance
		}
	}
	return instances
}

func instanceOf(entry *api.ServiceEntry) registry.Instance {
	address := net.JoinHostPort(cmp.Or(entry.Service.Address, entry.Node.Address), strconv.Itoa(entry.Service.Port))
	if entry.Service.Meta[metaTLS] == "true" {
		address = link.TLSPrefix + address
	}
	trouble := criticalCheck(entry)
	return registry.Instance{Address: address, ManifestHash: entry.Service.Meta[metaManifest], Healthy: trouble == "", Trouble: trouble}
}

// criticalCheck names the check that takes an instance offline, or is empty. As in Consul's DNS, a warning does not.
func criticalCheck(entry *api.ServiceEntry) string {
	for _, check := range entry.Checks {
		if check.Status == api.HealthCritical {
			return fmt.Sprintf("Consul's check %q on node %s is critical", cmp.Or(check.Name, check.CheckID), check.Node)
		}
	}
	return ""
}
