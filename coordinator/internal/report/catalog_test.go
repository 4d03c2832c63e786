package report_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
)

func TestAStepThatTeamsShareIsListedOnce(t *testing.T) {
	team := func(name string, patterns ...string) *catalogv1.Team {
		team := &catalogv1.Team{Name: name}
		for _, pattern := range patterns {
			team.Steps = append(team.Steps, &catalogv1.Step{Pattern: pattern, Place: "lib.go:1", Shared: true})
		}
		return team
	}
	listing := &catalogv1.Listing{Teams: []*catalogv1.Team{team("bank", "it is called"), team("shop", "it is called", "it is new")}}
	assert.Equal(t, `bank  offline

shop  offline
  it is new  lib.go:1
      shared

shared by bank, shop  choose with [TEAM] or @prefer:TEAM
  it is called  lib.go:1
      shared

`, report.Style(false).Listing(listing))
}
