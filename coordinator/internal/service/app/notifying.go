package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/diagnose"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/notify"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/record"
	"github.com/stepmesh/stepmesh/internal/duration"
)

const (
	// noticeLife is how long a notice is tried. noticePause keeps to Slack's one message a second.
	noticeLife  = duration.Day
	noticePause = time.Second
	maxBackOff  = 30 * time.Minute
)

// senders returns those of the targets that can be used here, and why the others cannot.
func (a *App) senders() (usable map[string]*notify.Sender, err error) {
	usable = map[string]*notify.Sender{}
	for _, name := range slices.Sorted(maps.Keys(a.config.Notifications)) {
		if sender, senderErr := notify.NewSender(a.config.Notifications[name], &a.config); senderErr == nil {
			usable[name] = sender
		} else {
			err = errors.Join(err, fmt.Errorf("notification %s cannot be sent: %w", name, senderErr))
		}
	}
	return usable, err
}

// conclude judges a run that has finished, stores the notices of it, and closes it. Those come first, so that a crash loses none.
func (a *App) conclude(ctx context.Context, id int64) error {
	run, err := a.store.Run(ctx, id)
	if err != nil {
		return err
	}
	news := notify.News{}
	// Later runs go by the causes that this stores.
	news.Failures, err = a.store.Failures(ctx, id, diagnose.Explain)
	if err != nil {
		return err
	}
	news.Summary, err = a.summary(ctx, runView{run: run, role: member})
	if err != nil {
		return err
	}
	if err := a.addNotices(ctx, news); err != nil {
		return err
	}
	return a.store.CloseRun(id, news.Summary.GetProgress())
}

func (a *App) addNotices(ctx context.Context, news notify.News) (err error) {
	run := news.Summary.GetRun()
	senders, unusable := a.senders()
	// The coordinator that a run is published to tells of it.
	if len(a.config.Notifications) == 0 || run.GetLaunch().GetPublish() != "" {
		return nil
	}
	if unusable != nil {
		slog.Warn(unusable.Error())
	}
	news.Teams, err = a.store.Teams(ctx, run.GetId())
	if err == nil {
		news.Recovered, err = a.store.Recovered(ctx, run)
	}
	var notices []record.Notice
	for name := range senders {
		body, bodyErr := news.Body(a.config.Notifications[name])
		err = cmp.Or(err, bodyErr)
		if body != nil {
			notices = append(notices, record.Notice{Run: run.GetId(), Target: name, ID: "msg_" + text.Hash(run.GetUid() + name)[:24], Body: body})
		}
	}
	if err != nil || notices == nil {
		return err
	}
	return a.store.AddNotices(notices)
}

// deliver makes one try at a target's oldest notice, if that is due.
func (a *App) deliver(ctx context.Context, target string, sender *notify.Sender) error {
	n, err := a.store.TakeNotice(target, 2*notify.Timeout)
	if errors.Is(err, record.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	// A try that was cut off might have arrived, and would be made again.
	setback := sender.Send(context.WithoutCancel(ctx), n.ID, n.Body)
	if setback == nil {
		return a.store.SettleNotice(n, time.Time{}, noticePause, "")
	}
	next := a.store.Now().Add(max(setback.After, min(time.Second<<min(n.Tries, 20), maxBackOff)))
	if setback.Final || next.Sub(n.Made) > noticeLife {
		next = time.Time{}
	}
	slog.Warn(fmt.Sprintf("%s was not told of run %d", target, n.Run), "problem", setback.Problem, "then", map[bool]string{true: "giving up", false: "trying again later"}[next.IsZero()])
	return a.store.SettleNotice(n, next, max(noticePause, setback.After), setback.Problem)
}

// deliverAll keeps a target that is slow from holding up the others.
func (s *Server) deliverAll(ctx context.Context) error {
	due, err := s.store.Notified(ctx)
	for target, at := range due {
		if sender := s.usable[target]; sender != nil && !at.After(s.store.Now()) {
			s.once(ctx, "telling "+target, time.Second, func(ctx context.Context) error { return s.deliver(ctx, target, sender) })
		}
	}
	return err
}

// noticePatience is how long a command stays for its notices.
const noticePatience = 20 * time.Second

// Deliver sends the notices that are on their way. Those that take longer wait for the next command or coordinator on this record.
func (a *App) Deliver(ctx context.Context) {
	senders, _ := a.senders()
	var sending sync.WaitGroup
	deadline := a.store.Now().Add(noticePatience)
	for target, sender := range senders {
		sending.Go(func() {
			for {
				due, err := a.store.Notified(ctx)
				if err != nil || due[target].IsZero() || due[target].After(deadline) || a.store.Now().After(deadline) {
					return
				}
				time.Sleep(due[target].Sub(a.store.Now()))
				if a.deliver(ctx, target, sender) != nil {
					return
				}
			}
		})
	}
	sending.Wait()
}
