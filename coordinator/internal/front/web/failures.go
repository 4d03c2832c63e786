package web

import (
	"cmp"
	"errors"
	"log/slog"
	"net/http"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
)

type failure struct {
	status int
	title  string
}

var failures = map[connect.Code]failure{
	connect.CodeNotFound:           {http.StatusNotFound, "Nothing here"},
	connect.CodeUnauthenticated:    {http.StatusUnauthorized, "Not signed in"},
	connect.CodePermissionDenied:   {http.StatusForbidden, "Not open to you"},
	connect.CodeInvalidArgument:    {http.StatusBadRequest, "That did not work"},
	connect.CodeAlreadyExists:      {http.StatusConflict, "That is taken"},
	connect.CodeFailedPrecondition: {http.StatusConflict, "Not ready"},
	connect.CodeResourceExhausted:  {http.StatusTooManyRequests, "Too much"},
	connect.CodeUnavailable:        {http.StatusServiceUnavailable, "Try again in a moment"},
}

// mistake is an error of the web app's own, which its visitor may read.
type mistake struct{ error }

// explain keeps what is not the visitor's business in the log.
func explain(r *http.Request, err error) (failure, string) {
	code, message := refusal.Explain(err)
	if errors.Is(err, errNoPage) {
		code = connect.CodeNotFound
		message = err.Error()
	} else if _, own := errors.AsType[mistake](err); own {
		code = connect.CodeInvalidArgument
		message = err.Error()
	} else if code == connect.CodeInternal {
		slog.Error("a page failed", "path", r.URL.Path, "error", err)
	}
	return cmp.Or(failures[code], failure{http.StatusInternalServerError, "Something went wrong"}), message
}

func (v *visit) fail(err error) {
	f, message := explain(v.r, err)
	v.Live = 0
	v.Script = ""
	if v.draw(f.status, "failure", f.title, data{"Message": message}) != nil {
		http.Error(v.w, message, f.status)
	}
}
