// Package grpcsteps traces and records the gRPC calls of steps, as [stepsdk.T.HTTP] does their HTTP calls.
//
//	conn, err := grpc.NewClient(address, append(grpcsteps.DialOptions(), credentials)...)
//	reply, err := orders.NewOrdersClient(conn).Place(t.Context(), order)
//
// One connection serves all steps. A call belongs to the step whose context it is made with.
package grpcsteps

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/stepsdk/internal/execution"
)

// DialOptions returns the options that make a connection's calls part of their steps.
func DialOptions() []grpc.DialOption {
	return []grpc.DialOption{grpc.WithChainUnaryInterceptor(unary), grpc.WithChainStreamInterceptor(streaming)}
}

func begin(ctx context.Context, conn *grpc.ClientConn, method string) (context.Context, *execution.RPC) {
	sent, _ := metadata.FromOutgoingContext(ctx)
	rpc := execution.From(ctx).BeginRPC(ctx, conn.Target(), method, http.Header(sent))
	return metadata.AppendToOutgoingContext(ctx, "traceparent", rpc.Traceparent()), rpc
}

func end(rpc *execution.RPC, received metadata.MD, err error) {
	s := status.Convert(err)
	if s.Code() == codes.OK {
		rpc.End(http.Header(received), s.Code().String(), nil)
	} else {
		rpc.End(http.Header(received), s.Code().String(), errors.New(s.Code().String()+": "+s.Message()))
	}
}

// line gives a message as a line of JSON.
func line(message any) []byte {
	m, ok := message.(proto.Message)
	if !ok {
		return nil
	}
	encoded, _ := protojson.Marshal(m)
	return append(encoded, '\n')
}

func unary(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	if execution.From(ctx) == nil {
		return invoke(ctx, method, request, reply, conn, options...)
	}
	ctx, rpc := begin(ctx, conn, method)
	rpc.Sent(line(request))
	var header, trailer metadata.MD
	err := invoke(ctx, method, request, reply, conn, append(slices.Clip(options), grpc.Header(&header), grpc.Trailer(&trailer))...)
	if err == nil {
		rpc.Received(line(reply))
	}
	end(rpc, metadata.Join(header, trailer), err)
	return err
}

func streaming(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
	if execution.From(ctx) == nil {
		return open(ctx, desc, conn, method, options...)
	}
	ctx, rpc := begin(ctx, conn, method)
	inner, err := open(ctx, desc, conn, method, options...)
	if err != nil {
		end(rpc, nil, err)
		return nil, err
	}
	return &stream{inner, rpc, desc.ServerStreams}, nil
}

type stream struct {
	grpc.ClientStream
	rpc *execution.RPC
	// many says that the server may send more than one message.
	many bool
}

func (s *stream) SendMsg(message any) error {
	s.rpc.Sent(line(message))
	return s.ClientStream.SendMsg(message)
}

func (s *stream) RecvMsg(message any) error {
	err := s.ClientStream.RecvMsg(message)
	if err == nil {
		s.rpc.Received(line(message))
	}
	if outcome := err; err != nil || !s.many {
		if errors.Is(err, io.EOF) {
			outcome = nil
		}
		header, _ := s.Header()
		end(s.rpc, metadata.Join(header, s.Trailer()), outcome)
	}
	return err
}
