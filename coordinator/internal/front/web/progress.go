package web

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/service/paging"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

func progressPages(s *site) pages {
	return pages{
		"/projects/{project}/progress": s.inProject("progress", s.progress),
	}
}

// chart has a bar for each run. Its lengths are in percent.
type chart struct {
	Noun string
	Bars []bar
	// Top is the largest total. Passing and Total are those of the last run.
	Top, Passing, Total uint32
	From                *timestamppb.Timestamp
}

type bar struct {
	*apiv1.TrendPoint
	Passing, Total uint32
	X, Width       float64
	// All and Passed are where its two parts start, from the top.
	All, Passed float64
}

func (b bar) Height(from, to float64) float64 { return to - from }

// minSlots keeps the bars of a few runs narrow.
const minSlots = 20

// minFailing keeps one failure among a thousand from vanishing.
const minFailing = 6

func newChart(noun string, points []*apiv1.TrendPoint, read func(*apiv1.TrendPoint) (passing, total uint32)) chart {
	c := chart{Noun: noun, From: cmp.Or(points...).GetTime()}
	for _, p := range points {
		c.Passing, c.Total = read(p)
		c.Top = max(c.Top, c.Total)
	}
	slot := 100 / float64(max(len(points), minSlots))
	y := func(n uint32) float64 { return 100 - 100*float64(n)/float64(max(c.Top, 1)) }
	for i, p := range points {
		passing, total := read(p)
		b := bar{p, passing, total, 100 - float64(len(points)-i)*slot + slot/8, slot * 3 / 4, y(total), y(passing)}
		if passing < total {
			b.Passed = min(max(b.Passed, b.All+minFailing), 100)
		}
		c.Bars = append(c.Bars, b)
	}
	return c
}

type trend struct {
	*apiv1.Trend
	Scenarios, Steps chart
}

func trends(all ...*apiv1.Trend) (drawn []trend) {
	for _, t := range all {
		drawn = append(drawn, trend{
			t, newChart("scenario", t.GetPoints(), func(p *apiv1.TrendPoint) (uint32, uint32) { return p.GetPassingScenarios(), p.GetScenarios() }),
			newChart("step", t.GetPoints(), func(p *apiv1.TrendPoint) (uint32, uint32) { return p.GetPassingSteps(), p.GetSteps() }),
		})
	}
	return drawn
}

// trendsOnAPage bounds the features, and the teams, that have their charts on one page.
const trendsOnAPage = 50

func (s *site) progress(v *visit) error {
	found := ask(v, s.api.Insight.GetTrends, &apiv1.GetTrendsRequest{Project: v.Project, Environment: v.Query("env"), Runs: uint32(whole(v.Query("runs")))})
	flaky := ask(v, s.api.Insight.ListHistories, &apiv1.ListHistoriesRequest{Project: v.Project, Environment: v.Query("env"), OnlyFlaky: true, PageSize: paging.MaxSize}).GetHistories()
	for _, h := range flaky {
		slices.Reverse(h.GetResults())
	}
	from := min(max(0, whole(v.Query("page"))), math.MaxInt32)
	next := ""
	if from+trendsOnAPage < max(len(found.GetFeatures()), len(found.GetTeams())) {
		next = fmt.Sprint(from + trendsOnAPage)
	}
	part := func(all []*apiv1.Trend) []trend {
		return trends(all[min(from, len(all)):min(from+trendsOnAPage, len(all))]...)
	}
	return v.show("progress", "Progress", data{
		"Whole": trends(found.GetWhole())[0], "Features": part(found.GetFeatures()), "Teams": part(found.GetTeams()), "Next": next, "Flaky": flaky,
		"Environments": s.environments(v), "Quarantined": askAll(v, s.api.Insight.ListQuarantines, &apiv1.ListQuarantinesRequest{Project: v.Project}).GetScenarios(),
	})
}
