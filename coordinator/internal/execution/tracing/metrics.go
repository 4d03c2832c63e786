package tracing

import (
	"context"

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
	switch transport("METRICS") {
	case "":
		return func() {}, nil
	case "grpc":
		exporter, err = otlpmetricgrpc.New(ctx)
	default:
		exporter, err = otlpmetrichttp.New(ctx)
	}
	if err != nil {
		return nil, err
	}
	// Only schemas can conflict, and neither has one.
	about, _ := resource.Merge(
		resource.NewSchemaless(attribute.String("service.name", "stepmesh"), attribute.String("service.instance.id", instance)), resource.Environment())
	provider := sdkmetric.NewMeterProvider(sdkmetric.WithReader(sdkmetric.NewPeriodicReader(exporter)), sdkmetric.WithResource(about))
	otel.SetMeterProvider(provider)
	return func() {
		ctx, cancel := context.WithTimeout(context.Background(), stallLimit)
		defer cancel()
		_ = provider.Shutdown(ctx)
	}, nil
}
