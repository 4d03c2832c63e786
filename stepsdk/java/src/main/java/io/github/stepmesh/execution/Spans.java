package io.github.stepmesh.execution;

import com.google.protobuf.ByteString;
import io.opentelemetry.api.OpenTelemetry;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.api.trace.propagation.W3CTraceContextPropagator;
import io.opentelemetry.context.Context;
import io.opentelemetry.context.ContextKey;
import io.opentelemetry.context.propagation.ContextPropagators;
import io.opentelemetry.context.propagation.TextMapGetter;
import io.opentelemetry.sdk.OpenTelemetrySdk;
import io.opentelemetry.sdk.trace.ReadWriteSpan;
import io.opentelemetry.sdk.trace.ReadableSpan;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.SpanProcessor;
import io.opentelemetry.sdk.trace.data.SpanData;
import io.opentelemetry.sdk.trace.samplers.Sampler;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import stepmesh.step.v1.ResultOuterClass;
import stepmesh.step.v1.ResultOuterClass.Outcome;
import stepmesh.step.v1.ResultOuterClass.Result;

/**
 * A handler's span and those below it. They go back with its result, and the coordinator exports
 * them.
 */
public final class Spans {
  private static final int MAX_SPANS = 500;
  private static final int MAX_FIELD_BYTES = 2 << 10;
  private static final String HEADER = "traceparent";
  private static final ContextKey<Spans> KEY = ContextKey.named("stepmesh-spans");

  /** Hands each span to the execution that it is part of. */
  public static final OpenTelemetry OPEN_TELEMETRY =
      OpenTelemetrySdk.builder()
          .setPropagators(ContextPropagators.create(W3CTraceContextPropagator.getInstance()))
          .setTracerProvider(
              SdkTracerProvider.builder()
                  .setSampler(Sampler.alwaysOn())
                  .addSpanProcessor(new Gatherer())
                  .build())
          .build();

  private final List<ReadWriteSpan> started = new ArrayList<>();
  private final Evidence evidence;
  private final Context context;

  Spans(String traceparent, String name, Evidence evidence) {
    this.evidence = evidence;
    Context parent =
        W3CTraceContextPropagator.getInstance()
            .extract(Context.root(), traceparent, new Header())
            .with(KEY, this);
    context =
        parent.with(
            OPEN_TELEMETRY
                .getTracer("stepmesh")
                .spanBuilder(name)
                .setParent(parent)
                .setSpanKind(SpanKind.SERVER)
                .startSpan());
  }

  Context context() {
    return context;
  }

  /** Names the current span if that is one of this execution's, and else the handler's. */
  public String traceparent() {
    Map<String, String> headers = new HashMap<>();
    W3CTraceContextPropagator.getInstance()
        .inject(
            Context.current().get(KEY) == this ? Context.current() : context, headers, Map::put);
    return headers.get(HEADER);
  }

  private synchronized void add(ReadWriteSpan span) {
    if (started.size() < MAX_SPANS) {
      started.add(span);
    } else {
      evidence.note("spans after the first " + MAX_SPANS + " were left out");
    }
  }

  /** Ends every span, so that the trace stays connected when a handler leaves one open. */
  synchronized List<ResultOuterClass.Span> close(Result.Builder result) {
    if (result.getOutcome() == Outcome.OUTCOME_FAILED
        || result.getOutcome() == Outcome.OUTCOME_TIMED_OUT) {
      Span.fromContext(context).setStatus(StatusCode.ERROR, result.getMessage());
    }
    started.stream().filter(span -> !span.hasEnded()).forEach(Span::end);
    return started.stream().map(span -> convert(span.toSpanData())).toList();
  }

  private static ResultOuterClass.Span convert(SpanData data) {
    ResultOuterClass.Span.Builder span =
        ResultOuterClass.Span.newBuilder()
            .setId(ByteString.fromHex(data.getSpanId()))
            .setParentId(ByteString.fromHex(data.getParentSpanId()))
            .setName(Texts.cut(data.getName(), MAX_FIELD_BYTES))
            // OTLP numbers the kinds in the same order, from 1.
            .setKind(data.getKind().ordinal() + 1)
            .setStartUnixNano(data.getStartEpochNanos())
            .setEndUnixNano(data.getEndEpochNanos())
            .setFailed(data.getStatus().getStatusCode() == StatusCode.ERROR)
            .setError(Texts.cut(data.getStatus().getDescription(), MAX_FIELD_BYTES));
    data.getAttributes()
        .forEach(
            (key, value) -> {
              if (value instanceof Long number) {
                span.putIntegerAttributes(key.getKey(), number);
              } else {
                span.putTextAttributes(key.getKey(), Texts.cut(value.toString(), MAX_FIELD_BYTES));
              }
            });
    return span.build();
  }

  private static final class Header implements TextMapGetter<String> {
    @Override
    @SuppressWarnings("deprecation") // The interface still demands it.
    public Iterable<String> keys(String traceparent) {
      return List.of(HEADER);
    }

    @Override
    public String get(String traceparent, String key) {
      return HEADER.equals(key) ? traceparent : null;
    }
  }

  private static final class Gatherer implements SpanProcessor {
    @Override
    public void onStart(Context parent, ReadWriteSpan span) {
      Optional.ofNullable(parent.get(KEY)).ifPresent(spans -> spans.add(span));
    }

    @Override
    public boolean isStartRequired() {
      return true;
    }

    @Override
    public void onEnd(ReadableSpan span) {}

    @Override
    public boolean isEndRequired() {
      return false;
    }
  }
}
