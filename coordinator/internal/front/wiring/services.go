package wiring

import (
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/front/api"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/accounts"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/data"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/definitions"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/files"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/firstproject"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/insight"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/invitations"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/pipelines"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/projects"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/runs"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/turns"
)

// reportsAtOnce bounds the reports that are being written, each of which is held in memory.
const reportsAtOnce = 2

func (c *Coordinator) wireServices(url string) {
	st := c.store
	j := c.jobs
	guard := &access.Guard{Projects: st.Projects, Runs: st.Runs, Journal: st.Journal}
	issuer := &invitations.Issuer{Tokens: st.Tokens, Now: st.Now, URL: url}

	c.API = &api.Services{URL: url}
	c.API.Projects = &projects.Service{Guard: guard, Projects: st.Projects, Retention: st.Retention, Invitations: issuer, Rules: j.rules}
	c.API.Files = &files.Service{Guard: guard, Files: st.Files, Definitions: st.Definitions}
	c.API.Definitions = &definitions.Service{Guard: guard, Definitions: st.Definitions, Chooser: j.chooser, Policy: j.policy, Now: st.Now}
	c.API.Runs = &runs.Service{
		Guard: guard, Runs: st.Runs, Journal: st.Journal, Waits: st.Waits, Overruns: st.Overruns, Tickets: st.Tickets, Now: st.Now,
		Results: j.results, Submitter: j.submitter, Published: j.published, Chooser: j.chooser, Rules: j.rules, Executor: j.served, Holds: j.holds,
		Heavy: j.heavy, Reporting: turns.New(reportsAtOnce), Draining: c.chores.Context().Done(),
	}
	c.API.Catalog = &catalog.Service{
		Guard: guard, Rules: j.rules, Environments: j.environments, Chooser: j.chooser, Projects: st.Projects, Heavy: j.heavy, History: st.History,
		Loans: st.Loans.List,
	}
	c.API.Insight = &insight.Service{
		Guard: guard, Results: j.results, Rules: j.rules,
		Runs: st.Runs, Journal: st.Journal, Manifests: st.Manifests, Quarantines: st.Quarantines, History: st.History, Now: st.Now,
	}
	c.API.Pipelines = &pipelines.Service{
		Guard: guard, Gatekeeper: c.Gatekeeper, Published: j.published, Results: j.results, Definitions: st.Definitions, Chooser: j.chooser, Heavy: j.heavy,
		Environments: j.environments, Rules: j.rules, Projects: st.Projects,
	}
	c.API.Data = &data.Service{
		Guard: guard, Rules: j.rules, Sites: j.environments, Copies: st.Loans, Runs: st.Runs,
		Loans: environments.Loans{Record: st.Loans, Tickets: st.Tickets, Now: st.Now},
	}
	first := &firstproject.Maker{Settings: c.settings, Projects: c.API.Projects, Files: c.API.Files, Definitions: c.API.Definitions}
	c.accounts = &accounts.Service{
		Guard: guard, Guesses: access.NewGuesses(), Users: st.Users, Tokens: st.Tokens, Audit: st.Audit, Now: st.Now,
		Invitations: issuer, Domains: c.settings.OIDC.Domains, FirstProject: first.Make,
	}
	c.API.Accounts = c.accounts
}
