package web

import (
	"fmt"
	"html/template"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/diagnose"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/bpmn"
	"github.com/stepmesh/stepmesh/internal/duration"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

var functions = template.FuncMap{
	"address": address, "place": placeAddress, "pairs": pairs, "base": path.Base, "join": strings.Join, "sentence": sentence,
	"add":          func(a any, b int) int { return whole(a) + b },
	"snippetTitle": report.SnippetTitle,
	"count":        func(n any, noun string) string { return report.Count(whole(n), noun) },
	"json":         func(m proto.Message) string { return protojson.MarshalOptions{}.Format(m) },
	"took":         func(d *durationpb.Duration) string { return duration.Format(d.AsDuration()) },
	"between": func(from, to *timestamppb.Timestamp) string {
		return duration.Format(to.AsTime().Sub(from.AsTime()))
	},
	"element": bpmn.Title, "role": roleName, "look": lookOf, "segments": segments, "scenarioState": scenarioState, "summaryState": summaryState,
	"status": view.StatusName, "stepTitle": view.FullTitle, "owner": plan.Owner, "answer": diagnose.Answer, "callFailed": diagnose.CallFailed,
	"runState": runState, "runFaults": verdict.RunFaults, "counts": report.Counts, "omitted": report.Omitted, "labels": report.Labels, "timing": report.Timing, "why": report.Why, "plain": report.Plain,
	"body": report.Body, "laidOut": report.LaidOut, "changes": report.Changes, "picture": report.IsPicture, "attachmentLine": report.AttachmentLine,
	"originValue": report.OriginValue, "originStep": report.OriginStep, "sentAs": report.SentAs, "lentRow": view.LentRow, "quarantine": report.Quarantine, "health": report.Health, "uses": report.UseCounts,
}

// address joins the parts of a path. A part may have slashes of its own.
func address(parts ...any) string {
	var out strings.Builder
	for _, part := range parts {
		for segment := range strings.SplitSeq(fmt.Sprint(part), "/") {
			out.WriteString("/" + url.PathEscape(segment))
		}
	}
	return out.String()
}

// placeAddress returns that of PROJECT:PATH:LINE in the editor.
func placeAddress(place string) string {
	project, rest, _ := strings.Cut(place, ":")
	file, line, _ := strings.Cut(rest, ":")
	return address("projects", project, "files", file) + "#L" + line
}

// pairs gives a part of a template several values, as names and values in turn.
func pairs(all ...any) data {
	d := data{}
	for pair := range slices.Chunk(all, 2) {
		d[fmt.Sprint(pair[0])] = pair[1]
	}
	return d
}

func whole(number any) int {
	n, _ := strconv.Atoi(fmt.Sprint(number))
	return n
}

// sentence makes one of an error's message, unless that starts with a name.
func sentence(message string) string {
	if first, _, _ := strings.Cut(message, " "); !strings.ContainsFunc(first, func(r rune) bool { return r < 'a' || r > 'z' }) && first != "" {
		message = strings.ToUpper(message[:1]) + message[1:]
	}
	return strings.TrimSuffix(message, ".") + "."
}

func roleName(r apiv1.Role) string { return strings.ToLower(strings.TrimPrefix(r.String(), "ROLE_")) }
