package tracing

import (
	"context"
	"errors"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
)

// ExportMetrics sends the metrics of this process to where the standard variables say, if they do, until stop is called.
func ExportMetrics(ctx context.Context, instance string) (stop func(), err error) {
	var exporter sdkmetric.Exporter
	name, err := protocol("METRICS")
	switch name {
	case "":
		return func() {}, err
	case "grpc":
		exporter, err = otlpmetricgrpc.New(ctx)
	default:
		exporter, err = otlpmetrichttp.New(ctx)
	}
	about, aboutErr := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", "stepmesh"), attribute.String("service.instance.id", instance)), resource.WithFromEnv())
	if err = errors.Join(err, aboutErr); err != nil {
		return nil, err
	}
	provider := sdkmetric.NewMeterProvider(sdkmetric.WithReader(sdkmetric.NewPeriodicReader(exporter)), sdkmetric.WithResource(about))
	otel.SetMeterProvider(provider)
	return func() {
		ctx, cancel := context.WithTimeout(context.Background(), stallLimit)
		defer cancel()
		_ = provider.Shutdown(ctx)
	}, nil
}
