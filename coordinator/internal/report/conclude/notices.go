package conclude

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/chores"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/notify"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/notices"
	"github.com/stepmesh/stepmesh/internal/duration"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const (
	// noticeLife is how long a notice is tried. noticePause keeps to Slack's one message a second.
	noticeLife  = duration.Day
	noticePause = time.Second
	maxBackOff  = 30 * time.Minute
	// patience is how long a command stays for its notices.
	patience = 20 * time.Second
)

// Notices keeps what is to be told of runs, and sends it to the configuration's targets.
type Notices struct {
	Settings config.Settings
	Store    *notices.Notices
	Now      func() time.Time
}

func (n *Notices) configured() bool { return len(n.Settings.Notifications) > 0 }

// Senders holds those of some targets, by name.
type Senders map[string]*notify.Sender

// Senders returns those of the targets that can be used here, and why the others cannot.
func (n *Notices) Senders() (Senders, error) {
	usable := Senders{}
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(n.Settings.Notifications)) {
		sender, err := notify.NewSender(n.Settings.Notifications[name], &n.Settings)
		if err != nil {
			errs = append(errs, fmt.Errorf("notification %s cannot be sent: %w", name, err))
			continue
		}
		usable[name] = sender
	}
	return usable, errors.Join(errs...)
}

// add stores a notice for each target that bodyFor has something for. A run has one notice on a subject for each target.
func (n *Notices) add(run *recordv1.Run, subject string, bodyFor func(config.Target) ([]byte, error)) error {
	senders, unusable := n.Senders()
	if unusable != nil {
		slog.Warn(unusable.Error())
	}
	var all []notices.Notice
	for name := range senders {
		body, err := bodyFor(n.Settings.Notifications[name])
		if err != nil {
			return err
		}
		if body != nil {
			all = append(all, notices.Notice{Run: run.GetId(), Target: name, ID: "msg_" + text.Hash(run.GetUid() + name + subject)[:24], Body: body})
		}
	}
	if all == nil {
		return nil
	}
	return n.Store.Add(all)
}

// try makes one try at a target's oldest notice, if that is due.
func (n *Notices) try(ctx context.Context, target string, sender *notify.Sender) error {
	notice, err := n.Store.Take(target, 2*notify.Timeout)
	if errors.Is(err, database.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	// A try that was cut off might have arrived, and would be made again.
	setback := sender.Send(context.WithoutCancel(ctx), notice.ID, notice.Body)
	if setback == nil {
		return n.Store.Settle(notice, time.Time{}, noticePause, "")
	}
	next := nextTry(notice, setback, n.Now())
	then := "trying again later"
	if next.IsZero() {
		then = "giving up"
	}
	slog.Warn(fmt.Sprintf("%s was not told of run %d", target, notice.Run), "problem", setback.Problem, "then", then)
	return n.Store.Settle(notice, next, max(noticePause, setback.After), setback.Problem)
}

// nextTry returns the zero time for a notice that is given up.
func nextTry(notice notices.Notice, setback *notify.Setback, now time.Time) time.Time {
	backOff := min(time.Second<<min(notice.Tries, 20), maxBackOff)
	next := now.Add(max(setback.After, backOff))
	if setback.Final || next.Sub(notice.Made) > noticeLife {
		return time.Time{}
	}
	return next
}

// StartDue starts a chore for each target that has a notice due, so that a slow one holds up no other.
func (n *Notices) StartDue(ctx context.Context, senders Senders, group *chores.Group) error {
	due, err := n.Store.Due(ctx)
	if err != nil {
		return err
	}
	for target, at := range due {
		if sender := senders[target]; sender != nil && !at.After(n.Now()) {
			group.Once("telling "+target, time.Second, func(ctx context.Context) error { return n.try(ctx, target, sender) })
		}
	}
	return nil
}

// Deliver sends the notices that are on their way. Those that take longer wait for the next command or coordinator on this record.
func (n *Notices) Deliver(ctx context.Context) {
	senders, _ := n.Senders()
	deadline := n.Now().Add(patience)
	var sending sync.WaitGroup
	for target, sender := range senders {
		sending.Go(func() { n.deliverUntil(ctx, deadline, target, sender) })
	}
	sending.Wait()
}

func (n *Notices) deliverUntil(ctx context.Context, deadline time.Time, target string, sender *notify.Sender) {
	for !n.Now().After(deadline) {
		due, err := n.Store.Due(ctx)
		if err != nil || due[target].IsZero() || due[target].After(deadline) {
			return
		}
		time.Sleep(due[target].Sub(n.Now()))
		if err := n.try(ctx, target, sender); err != nil {
			return
		}
	}
}
