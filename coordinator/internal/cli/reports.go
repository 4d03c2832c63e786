package cli

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/config"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// reports reads --format, or else the configuration's. Standard output gets pretty unless another format claims it.
func (s *settings) reports(flags []string) ([]*recordv1.Report, error) {
	locate := func(path string) string { return path }
	if flags == nil {
		flags, locate = s.Format.Strings(), func(path string) string { return s.Path(config.Text(path)) }
	}
	var reports []*recordv1.Report
	taken := func(path string) bool {
		return slices.ContainsFunc(reports, func(r *recordv1.Report) bool { return r.GetPath() == path })
	}
	for _, flag := range flags {
		format, path, _ := strings.Cut(flag, ":")
		err := report.Check(format)
		if path != "" && err == nil {
			path, err = reportPath(locate(path))
		}
		if err == nil && taken(path) {
			err = fmt.Errorf("two formats would write to the same place; give %s a file of its own, as in --format %[1]s:FILE", format)
		}
		if err != nil {
			return nil, err
		}
		reports = append(reports, &recordv1.Report{Format: format, Path: path})
	}
	if !taken("") {
		reports = append(reports, &recordv1.Report{Format: "pretty"})
	}
	return reports, nil
}

func reportPath(path string) (string, error) {
	if strings.EqualFold(filepath.Ext(path), ".feature") || filepath.Base(path) == config.FileName {
		return "", fmt.Errorf("a report would overwrite %s; give it another file", path)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return path, report.CheckFile(path)
}

func removeOldReports(reports []*recordv1.Report) {
	for _, r := range reports {
		report.RemoveFile(r.GetPath())
	}
}

// output is what a command shows of one run.
type output struct {
	console *console
	// terminal is nil if standard output has a format that is written only at the end.
	terminal *report.Terminal
	// later holds the reports that are written at the end.
	later  []*recordv1.Report
	failed bool
}

func newOutput(c *console, run *recordv1.Run) *output {
	o := &output{console: c}
	for _, r := range run.GetLaunch().GetReports() {
		if t := report.NewTerminal(r.GetFormat(), c.style); t != nil && r.GetPath() == "" {
			o.terminal = t
		} else {
			o.later = append(o.later, r)
		}
	}
	return o
}

// Ended shows a scenario that has ended.
func (o *output) Ended(s *recordv1.Scenario) {
	o.failed = o.failed || !engine.Acceptable(s.GetStatus())
	if o.terminal != nil {
		o.console.print(o.terminal.Scenario(s))
	}
}

// finish writes the summary and the reports. It asks for the record only if a report needs it.
func (o *output) finish(run *recordv1.Run, load func() (report.Record, error)) error {
	if o.terminal != nil {
		o.console.print(o.terminal.Summary(run))
	}
	if o.later == nil {
		return nil
	}
	record, err := load()
	if err != nil {
		return err
	}
	for _, r := range o.later {
		write := func(w io.Writer) error { return report.Write(w, r.GetFormat(), record) }
		if r.GetPath() == "" {
			err = errors.Join(err, write(o.console))
		} else {
			err = errors.Join(err, report.WriteFile(r.GetPath(), write))
		}
	}
	return err
}

func (o *output) verdict() error {
	if o.failed {
		return errNotPassed
	}
	return nil
}

// show shows a run that has finished.
func show(c *console, record report.Record) error {
	o := newOutput(c, record.Run)
	for scenario, err := range record.Scenarios {
		if err != nil {
			return err
		}
		o.Ended(scenario)
	}
	if err := o.finish(record.Run, func() (report.Record, error) { return record, nil }); err != nil {
		return err
	}
	return o.verdict()
}
