package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/stepmesh/stepmesh/coordinator/internal/config"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/selection"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

func (s *settings) formatFlag() *[]string {
	var formats []string
	s.flags.StringArrayVarP(&formats, "format", "f", nil, "`NAME[:FILE]`, with NAME one of "+strings.Join(report.Formats(), ", ")+" (repeatable)")
	return &formats
}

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
		if err == nil && path == "" && format == "pdf" && term.IsTerminal(int(os.Stdout.Fd())) {
			err = errors.New("a PDF needs a file, as in --format pdf:evidence.pdf")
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
	if selection.HoldsScenarios(path) || filepath.Base(path) == config.FileName {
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
	later []*recordv1.Report
	// A scenario in quarantine makes a run troubled, and not failed.
	failed, troubled bool
}

func newOutput(c *console, reports []*recordv1.Report) *output {
	o := &output{console: c}
	for _, r := range reports {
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
	o.failed = o.failed || engine.Fails(s)
	o.troubled = o.troubled || !engine.Acceptable(s.GetStatus())
	if o.terminal != nil {
		o.console.print(o.terminal.Scenario(s))
	}
}

// finish writes the summary and the reports.
func (o *output) finish(run *recordv1.Run, groups []*apiv1.ErrorGroup, write func(w io.Writer, format string) error) error {
	if o.terminal != nil {
		o.console.print(o.terminal.Summary(run, groups))
	}
	return writeReports(o.console, o.later, write)
}

func writeReports(c *console, reports []*recordv1.Report, write func(w io.Writer, format string) error) (err error) {
	for _, r := range reports {
		if r.GetPath() == "" {
			err = errors.Join(err, write(c, r.GetFormat()))
		} else {
			err = errors.Join(err, report.WriteFile(r.GetPath(), 0o666, func(w io.Writer) error { return write(w, r.GetFormat()) }))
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
func show(c *console, reports []*recordv1.Report, record report.Record) error {
	o := newOutput(c, reports)
	for scenario, err := range record.Scenarios {
		if err != nil {
			return err
		}
		o.Ended(scenario)
	}
	if err := o.finish(record.Run, record.Groups, func(w io.Writer, format string) error { return report.Write(w, format, record) }); err != nil {
		return err
	}
	return o.verdict()
}
