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

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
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
		flags = s.Format.Strings()
		locate = func(path string) string { return s.Path(config.Text(path)) }
	}
	var reports []*recordv1.Report
	taken := func(path string) bool {
		return slices.ContainsFunc(reports, func(r *recordv1.Report) bool { return r.GetPath() == path })
	}
	for _, flag := range flags {
		format, path, _ := strings.Cut(flag, ":")
		if err := report.Check(format); err != nil {
			return nil, err
		}
		if path != "" {
			whole, err := reportPath(locate(path))
			if err != nil {
				return nil, err
			}
			path = whole
		}
		if path == "" && format == "pdf" && term.IsTerminal(int(os.Stdout.Fd())) {
			return nil, errors.New("a PDF needs a file, as in --format pdf:evidence.pdf")
		}
		if taken(path) {
			return nil, fmt.Errorf("two formats would write to the same place; give %s a file of its own, as in --format %[1]s:FILE", format)
		}
		reports = append(reports, &recordv1.Report{Format: format, Path: path})
	}
	if !taken("") {
		reports = append(reports, &recordv1.Report{Format: "pretty"})
	}
	return reports, nil
}

func reportPath(path string) (string, error) {
	if selection.IsSource(path) || filepath.Base(path) == config.FileName {
		return "", fmt.Errorf("a report would overwrite %s; give it another file", path)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return path, report.CheckFile(path)
}

// removeOldReports comes before anything can go wrong, or an earlier run's reports would pass for this one's.
// It spares a rerun file that the arguments name.
func removeOldReports(reports []*recordv1.Report, args ...string) {
	for _, r := range reports {
		isInput := slices.ContainsFunc(args, func(arg string) bool {
			path, err := filepath.Abs(strings.TrimPrefix(arg, "@"))
			return err == nil && path == r.GetPath()
		})
		if !isInput {
			report.RemoveFile(r.GetPath())
		}
	}
}

// output is what a command shows of one run.
type output struct {
	console *console
	// terminal is nil if standard output has a format that is written only at the end.
	terminal *report.Terminal
	// later holds the reports that are written at the end.
	later []*recordv1.Report
	// troubled says that something did not pass, be it in quarantine.
	troubled bool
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
	o.troubled = o.troubled || verdict.OfScenario(s).Troubled()
	if o.terminal != nil {
		o.console.print(o.terminal.Scenario(s))
	}
}

// finish writes the summary and the reports.
func (o *output) finish(summary *apiv1.RunSummary, groups []*apiv1.ErrorGroup, write func(w io.Writer, format string) error) error {
	if o.terminal != nil {
		o.console.print(o.terminal.Summary(summary, groups))
	}
	return writeReports(o.console, o.later, write)
}

// writeReports writes all that it can.
func writeReports(c *console, reports []*recordv1.Report, write func(w io.Writer, format string) error) error {
	var errs []error
	for _, r := range reports {
		writeOne := func(w io.Writer) error { return write(w, r.GetFormat()) }
		if r.GetPath() == "" {
			errs = append(errs, writeOne(c))
		} else {
			errs = append(errs, report.WriteFile(r.GetPath(), 0o666, writeOne))
		}
	}
	return errors.Join(errs...)
}

// exitOf ends a command with 1 unless its run has passed.
func exitOf(summary *apiv1.RunSummary) error {
	if !verdict.RunPassed(summary.GetRun(), summary.GetProgress()) {
		return errNotPassed
	}
	return nil
}

// show shows a run that has finished.
func show(c *console, reports []*recordv1.Report, record report.Record) error {
	o := newOutput(c, reports)
	if o.terminal != nil {
		o.terminal.SetRun(record.Run)
	}
	for scenario, err := range record.Scenarios {
		if err != nil {
			return err
		}
		o.Ended(scenario)
	}
	summary := &apiv1.RunSummary{Run: record.Run, Progress: record.Progress}
	if err := o.finish(summary, record.Groups, func(w io.Writer, format string) error { return report.Write(w, format, record) }); err != nil {
		return err
	}
	return exitOf(summary)
}
