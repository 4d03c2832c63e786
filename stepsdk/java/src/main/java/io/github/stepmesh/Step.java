package io.github.stepmesh;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonElement;
import com.google.gson.JsonParseException;
import com.google.gson.Strictness;
import com.google.gson.ToNumberPolicy;
import io.github.stepmesh.execution.Execution;
import io.github.stepmesh.execution.Spans;
import io.opentelemetry.api.OpenTelemetry;
import java.util.Objects;
import java.util.Optional;
import stepmesh.step.v1.Service.Parameter;

/**
 * The step or hook that is running: the way to the session, the run's parameters and the trace. Any
 * thread may use it until the step ends.
 */
public final class Step {
  private static final Gson GSON =
      new GsonBuilder()
          .disableHtmlEscaping()
          .serializeNulls()
          .setStrictness(Strictness.STRICT)
          .setObjectToNumberStrategy(ToNumberPolicy.BIG_DECIMAL)
          .registerTypeAdapterFactory(new TeamGson())
          .create();

  private final Execution execution;

  private Step(Execution execution) {
    this.execution = execution;
  }

  /** Returns the running step, and fails where there is none. */
  public static Step current() {
    return find()
        .orElseThrow(
            () ->
                new IllegalStateException(
                    "no Stepmesh step runs on this thread. Hand the Step to your own threads, "
                        + "and use Step.find() in glue that also runs under Cucumber alone"));
  }

  /** Returns the running step, or nothing under Cucumber's own runner. */
  public static Optional<Step> find() {
    return Execution.current().map(Step::new);
  }

  /** Reads a session value, and fails if no earlier step has set it. */
  public <T> T get(String key, Class<T> type) {
    return lookUp(key, type)
        .orElseThrow(
            () ->
                new IllegalStateException(
                    "the session has no \"%s\"; it has %s"
                        .formatted(key, execution.session().others(key))));
  }

  /** Reads a session value that may be absent or null. */
  public <T> Optional<T> lookUp(String key, Class<T> type) {
    try {
      return getJson(key).map(json -> GSON.fromJson(json, type));
    } catch (JsonParseException e) {
      throw new IllegalStateException(
          "the session's \"%s\" is no %s".formatted(key, type.getSimpleName()), e);
    }
  }

  /** Reads a session value as JSON, for a mapper of your own. */
  public Optional<String> getJson(String key) {
    return execution.session().get(key);
  }

  /** Sets a session value, which the later steps of every team can read. */
  public void set(String key, Object value) {
    execution.session().set(key, GSON.toJson(value), false);
  }

  /** Sets a session value that stays out of every report, log and trace. */
  public void setSecret(String key, Object value) {
    execution.session().set(key, GSON.toJson(value), true);
  }

  /** Sets a session value from JSON. */
  public void setJson(String key, String json) {
    set(key, Objects.requireNonNull(GSON.fromJson(json, JsonElement.class), "the JSON is empty"));
  }

  /** Deletes a session value. */
  public void delete(String key) {
    execution.session().set(key, "", false);
  }

  /** Reads a parameter of the run, and fails if it has none of this name. */
  public String param(String name) {
    return lookUpParam(name)
        .orElseThrow(
            () ->
                new IllegalStateException(
                    "the run has no parameter \"%s\"; give it with --set %s=VALUE"
                        .formatted(name, name)));
  }

  /** Reads a parameter that the run may lack. */
  public Optional<String> lookUpParam(String name) {
    return Optional.ofNullable(execution.request().getParametersMap().get(name))
        .map(Parameter::getValue);
  }

  /** Returns an idempotency key to pass to your component. */
  public String executionId() {
    return execution.request().getExecution().getId();
  }

  /** Returns the name of the run's environment. */
  public String environment() {
    return execution.request().getEnvironment();
  }

  /** Adds a line to the step's log, as Cucumber's {@code Scenario.log} does. */
  public void log(String line) {
    execution.evidence().log(line);
  }

  /** Hides a credential of your own in all that the step leaves behind. */
  public void mask(String secret) {
    execution.masks().addCredential(secret);
  }

  /** Returns the value of the {@code traceparent} header for a call to your component. */
  public String traceparent() {
    return execution.spans().traceparent();
  }

  /**
   * Returns what OpenTelemetry's instrumentations take. Its spans join the running step's trace.
   */
  public static OpenTelemetry openTelemetry() {
    return Spans.OPEN_TELEMETRY;
  }
}
