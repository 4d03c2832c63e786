package web

import (
	"archive/zip"
	"cmp"
	"fmt"
	"io"
	"mime"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/front/api"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

func downloadPages(s *site) pages {
	return pages{
		"/projects/{project}/download/{path...}": s.inProject("files", s.downloadFiles),
		"/runs/{run}/log":                        s.downloadLog,
		"/runs/{run}/scenarios/{ordinal}/attachments/{attempt}/{step}/{position}": s.downloadAttachment,
		"/runs/{run}/scenarios/{ordinal}/holds/{hold}/attachments/{position}":     s.downloadEarlierAttachment,
	}
}

const plainText = "text/plain; charset=utf-8"

// downloadFiles sends a file, or a folder as a zip.
func (s *site) downloadFiles(v *visit) error {
	name := v.r.PathValue("path")
	if !isFolder(name) {
		file := ask(v, s.api.Files.GetFile, &apiv1.GetFileRequest{Project: v.Project, Path: name, Revision: uint32(whole(v.Query("revision")))})
		if v.err != nil {
			return v.err
		}
		api.SendFile(v.w, path.Base(name), plainText, []byte(file.GetText()))
		return nil
	}
	files := slices.DeleteFunc(s.listFiles(v, false), func(f *apiv1.Revision) bool { return !strings.HasPrefix(f.GetPath(), name) })
	return v.stream(path.Base(v.Project+"/"+name)+".zip", "application/zip", func() error {
		archive := zip.NewWriter(v.w)
		for _, file := range files {
			w, err := archive.CreateHeader(&zip.FileHeader{Name: file.GetPath(), Method: zip.Deflate, Modified: file.GetTime().AsTime()})
			if err != nil {
				return err
			}
			content := s.revision(v, file.GetPath(), file.GetNumber()).GetText()
			if v.err != nil {
				return v.err
			}
			if _, err := io.WriteString(w, content); err != nil {
				return err
			}
		}
		return archive.Close()
	})
}

// stream sends a file as it is made. A failure breaks the connection, so that nobody takes a part for the whole.
func (v *visit) stream(name, mediaType string, write func() error) error {
	if v.err != nil {
		return v.err
	}
	api.AsFile(v.w, name, mediaType)
	if err := write(); err != nil {
		explain(v.r, err)
		panic(http.ErrAbortHandler)
	}
	return nil
}

func (s *site) downloadLog(v *visit) error {
	run := s.openRun(v).GetRun()
	scenarios := askAll(v, s.api.Runs.ListScenarios, &apiv1.ListScenariosRequest{Run: run.GetId()}).GetScenarios()
	return v.stream(fmt.Sprint("run-", run.GetId(), ".log"), plainText, func() error {
		zone, err := wait.Zone(run.GetTimeZone())
		if err != nil {
			return err
		}
		for _, summary := range scenarios {
			scenario := ask(v, s.api.Runs.GetScenario, &apiv1.GetScenarioRequest{Run: run.GetId(), Ordinal: summary.GetOrdinal()}).GetScenario()
			if v.err != nil {
				return v.err
			}
			if _, err := io.WriteString(v.w, report.ScenarioLog(scenario, zone)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *site) attempts(v *visit) []*recordv1.Attempt {
	return ask(v, s.api.Runs.GetScenario, &apiv1.GetScenarioRequest{Run: int64(v.number("run")), Ordinal: v.number("ordinal")}).GetScenario().GetAttempts()
}

func (s *site) downloadAttachment(v *visit) error {
	return sendAttachment(v, item(item(s.attempts(v), v.number("attempt")).GetSteps(), v.number("step")))
}

// downloadEarlierAttachment sends one of a try that led to a hold.
func (s *site) downloadEarlierAttachment(v *visit) error {
	for _, hold := range view.Last(s.attempts(v)).GetHolds() {
		if hold.GetNumber() == v.number("hold") {
			return sendAttachment(v, hold.GetFailed())
		}
	}
	return errNoPage
}

// sendAttachment gives anything but a picture a type that a browser only saves. Else a
// script that a step has attached would count as one of our own.
func sendAttachment(v *visit, step *recordv1.StepRecord) error {
	a := item(view.Last(step.GetTries()).GetResult().GetEvidence().GetAttachments(), v.number("position"))
	if a == nil || v.err != nil {
		return errNoPage
	}
	mediaType := "application/octet-stream"
	if report.IsPicture(a) {
		mediaType = a.GetMediaType()
	}
	extensions, _ := mime.ExtensionsByType(a.GetMediaType())
	api.SendFile(v.w, cmp.Or(a.GetFileName(), "attachment"+cmp.Or(extensions...)), mediaType, append(a.GetData(), a.GetText()...))
	return nil
}

// item returns nil for a position that a list does not have.
func item[T any](all []*T, position uint32) *T {
	if int64(position) < int64(len(all)) {
		return all[position]
	}
	return nil
}
