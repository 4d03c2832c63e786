package io.github.stepmesh.cucumber;

import com.google.common.net.UrlEscapers;
import com.google.protobuf.ByteString;
import io.cucumber.core.backend.Status;
import io.cucumber.core.backend.Step;
import io.cucumber.core.backend.TestCaseState;
import io.github.stepmesh.execution.Execution;
import java.net.URI;
import java.util.Collection;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import stepmesh.step.v1.ResultOuterClass.Attachment;
import stepmesh.step.v1.ResultOuterClass.Outcome;
import stepmesh.step.v1.Service;

/**
 * What a hook's {@code Scenario} shows. What it is given goes to whichever step or hook is running.
 */
final class ScenarioView implements TestCaseState {
  private final Service.Scenario scenario;
  private final Locale locale;
  private volatile Optional<Execution> running = Optional.empty();
  private volatile Status status = Status.PASSED;

  ScenarioView(Service.Scenario scenario, Locale locale) {
    this.scenario = scenario;
    this.locale = locale;
  }

  void showRunning(Optional<Execution> execution) {
    running = execution;
  }

  void showOutcome(Outcome outcome) {
    status =
        switch (outcome) {
          case OUTCOME_PASSED -> Status.PASSED;
          case OUTCOME_SKIPPED -> Status.SKIPPED;
          case OUTCOME_PENDING -> Status.PENDING;
          default -> Status.FAILED;
        };
  }

  @Override
  public Collection<String> getSourceTagNames() {
    return scenario.getTagsList();
  }

  @Override
  public Status getStatus() {
    return status;
  }

  @Override
  public boolean isFailed() {
    return status == Status.FAILED;
  }

  @Override
  public void attach(byte[] data, String mediaType, String name) {
    attach(Attachment.newBuilder().setData(ByteString.copyFrom(data)), mediaType, name);
  }

  @Override
  public void attach(String text, String mediaType, String name) {
    attach(Attachment.newBuilder().setText(text), mediaType, name);
  }

  private void attach(Attachment.Builder body, String mediaType, String name) {
    running.ifPresent(
        execution ->
            execution
                .evidence()
                .attach(body.setMediaType(mediaType).setFileName(Objects.toString(name, ""))));
  }

  @Override
  public void log(String line) {
    running.ifPresent(execution -> execution.evidence().log(line));
  }

  @Override
  public String getName() {
    return scenario.getName();
  }

  @Override
  public String getId() {
    return scenario.getId();
  }

  @Override
  public URI getUri() {
    return URI.create(
        "file:"
            + UrlEscapers.urlPathSegmentEscaper().escape(scenario.getUri()).replace("%2F", "/"));
  }

  @Override
  public String getLanguage() {
    return locale.getLanguage();
  }

  @Override
  public Integer getLine() {
    return scenario.getLine();
  }

  @Override
  public Optional<Step> geCurrentPickleStep() {
    return running
        .map(Execution::request)
        .flatMap(request -> RunningStep.of(request, scenario.getLine()));
  }
}
