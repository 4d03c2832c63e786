package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/cucumber/godog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// This file knows nothing of Stepmesh.

type shopperKey struct{}

var prices map[string]int

// InitializeTestSuite fills the price list.
func InitializeTestSuite(suite *godog.TestSuiteContext) {
	suite.BeforeSuite(func() { prices = map[string]int{"boots": 120, "socks": 5} })
	suite.AfterSuite(func() { fmt.Fprintln(os.Stderr, "the shop has closed") })
}

type basket struct {
	t      godog.TestingT
	name   string
	total  int
	events []string
}

// InitializeScenario registers the steps, around one basket.
func InitializeScenario(sc *godog.ScenarioContext) {
	b := &basket{}
	sc.Before(b.open)
	sc.After(b.close)
	sc.StepContext().Before(func(ctx context.Context, step *godog.Step) (context.Context, error) {
		b.events = append(b.events, step.Text)
		return ctx, nil
	})

	sc.Step(`^I am (\w+)$`, func(ctx context.Context, name string) context.Context {
		return context.WithValue(ctx, shopperKey{}, name)
	})
	sc.Step(`^the receipt is for (\w+)$`, func(ctx context.Context, name string) {
		require.NoError(godog.T(ctx), ctx.Err())
		require.Equal(godog.T(ctx), name, ctx.Value(shopperKey{}))
	})
	sc.Step(`adds? (\d+) (boots|socks)`, func(n int, item string) { b.total += n * prices[item] })
	sc.Step(`^the usual$`, func() godog.Steps { return godog.Steps{"I add 1 boots", "I add 2 socks"} })
	sc.Step(`^these items:$`, b.addAll)
	sc.Step(`^this note:$`, func(ctx context.Context, note *godog.DocString) context.Context {
		godog.Logf(ctx, "noted for %s", b.name)
		return godog.Attach(ctx, godog.Attachment{Body: []byte(note.Content), FileName: "note.txt", MediaType: "text/plain"})
	})
	sc.Given(`^a total of (\d+)$`, func(total int) { b.total = total })
	sc.Then(`^a total of (\d+)$`, func(total int) { assert.Equal(b.t, total, b.total) })
	sc.Step(`^(\d+) steps have begun$`, func(ctx context.Context, n int) {
		if len(b.events) != n {
			godog.T(ctx).Fatalf("the steps were %q", b.events)
		}
	})
	sc.Step(`^the till has woken up$`, func(ctx context.Context) error {
		if len(b.events) == 1 {
			<-ctx.Done()
		}
		return ctx.Err()
	})
	sc.Step(`^I walk away$`, func(ctx context.Context) context.Context {
		ctx, leave := context.WithCancel(ctx)
		leave()
		return ctx
	})
	sc.Step(`^gift wrapping$`, func() error { return godog.ErrPending })
	sc.Step(`^it is a holiday$`, func() error { return godog.ErrSkip })
	sc.Step(`^the till jams$`, func() { panic("jammed") })
}

func (b *basket) open(ctx context.Context, scenario *godog.Scenario) (context.Context, error) {
	b.t = godog.T(ctx)
	b.name = scenario.Name
	for _, tag := range scenario.Tags {
		if tag.Name == "@closed" {
			return ctx, errors.New("the door is locked")
		}
	}
	return ctx, nil
}

func (b *basket) close(ctx context.Context, scenario *godog.Scenario, err error) (context.Context, error) {
	fmt.Fprintf(os.Stderr, "left %q with %d, failed: %v\n", scenario.Name, b.total, err != nil)
	if strings.Contains(scenario.Name, "alarm") {
		return ctx, errors.New("the alarm went off")
	}
	return ctx, nil
}

func (b *basket) addAll(items *godog.Table) error {
	for _, row := range items.Rows {
		n, err := strconv.Atoi(row.Cells[1].Value)
		if err != nil {
			return err
		}
		b.total += n * prices[row.Cells[0].Value]
	}
	return nil
}
