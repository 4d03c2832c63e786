// Package api serves the services of the API as gRPC and as JSON over HTTP, and calls them from afar.
// It knows no single call: what is special about one stands in its proto file, as an option.
package api

import (
	"net/http"
	"strings"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	rpc "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1/apiv1connect"
)

// Services is the whole API. Pages and commands call it alike, whether it is
// in this process or, after [Dial], on a shared coordinator.
type Services struct {
	Accounts    rpc.AccountServiceClient
	Projects    rpc.ProjectServiceClient
	Files       rpc.FileServiceClient
	Definitions rpc.DefinitionServiceClient
	Runs        rpc.RunServiceClient
	Catalog     rpc.CatalogServiceClient
	Insight     rpc.InsightServiceClient
	Pipelines   rpc.PipelineServiceClient
	Data        rpc.DataServiceClient
	// URL is where people reach the coordinator, if it is shared.
	URL string
}

// handlers returns that of each service, by its path.
func (s *Services) handlers(options connect.HandlerOption) map[string]http.Handler {
	all := map[string]http.Handler{}
	add := func(path string, handler http.Handler) { all[path] = handler }
	add(rpc.NewAccountServiceHandler(s.Accounts, options))
	add(rpc.NewProjectServiceHandler(s.Projects, options))
	add(rpc.NewFileServiceHandler(s.Files, options))
	add(rpc.NewDefinitionServiceHandler(s.Definitions, options))
	add(rpc.NewRunServiceHandler(s.Runs, options))
	add(rpc.NewCatalogServiceHandler(s.Catalog, options))
	add(rpc.NewInsightServiceHandler(s.Insight, options))
	add(rpc.NewPipelineServiceHandler(s.Pipelines, options))
	add(rpc.NewDataServiceHandler(s.Data, options))
	return all
}

// Dial returns the services of a shared coordinator, whose URL has passed [CleanURL].
// Once they have had an answer, they outlast any loss of the connection.
func Dial(url, token string, notify func(string)) *Services {
	c := &client{url: url, token: token, notify: notify}
	web := &http.Client{Transport: transport(), CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	option := connect.WithInterceptors(connect.UnaryInterceptorFunc(c.intercept))
	return &Services{
		Accounts:    rpc.NewAccountServiceClient(web, url, option),
		Projects:    rpc.NewProjectServiceClient(web, url, option),
		Files:       rpc.NewFileServiceClient(web, url, option),
		Definitions: rpc.NewDefinitionServiceClient(web, url, option),
		Runs:        rpc.NewRunServiceClient(web, url, option),
		Catalog:     rpc.NewCatalogServiceClient(web, url, option),
		Insight:     rpc.NewInsightServiceClient(web, url, option),
		Pipelines:   rpc.NewPipelineServiceClient(web, url, option),
		Data:        rpc.NewDataServiceClient(web, url, option),
		URL:         url,
	}
}

// marked says whether the call at a path, such as /stepmesh.api.v1.RunService/SubmitRun, has an option in its proto file.
func marked(procedure string, option protoreflect.ExtensionType) bool {
	service, name, _ := strings.Cut(strings.TrimPrefix(procedure, "/"), "/")
	found, _ := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(service))
	declared, isService := found.(protoreflect.ServiceDescriptor)
	if !isService {
		return false
	}
	method := declared.Methods().ByName(protoreflect.Name(name))
	if method == nil {
		return false
	}
	return proto.GetExtension(method.Options(), option).(bool)
}
