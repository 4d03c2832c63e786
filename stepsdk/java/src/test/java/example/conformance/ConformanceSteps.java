package example.conformance;

import com.google.common.util.concurrent.Uninterruptibles;
import io.cucumber.datatable.DataTable;
import io.cucumber.java.PendingException;
import io.cucumber.java.en.Given;
import io.github.stepmesh.Step;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** The team that "stepmesh verify" tests. */
public class ConformanceSteps {
  private static final Map<String, AtomicInteger> COUNTERS = new ConcurrentHashMap<>();
  private static final Map<String, CountDownLatch> GATES = new ConcurrentHashMap<>();

  private String word = "";

  private static AtomicInteger counter(String name) {
    return COUNTERS.computeIfAbsent(name, unused -> new AtomicInteger());
  }

  private static CountDownLatch gate(String name) {
    return GATES.computeIfAbsent(name, unused -> new CountDownLatch(1));
  }

  private static void echo(Object value) {
    Step.current().set("echo", value);
  }

  @Given("counter {word} goes up")
  public void up(String name) {
    counter(name).incrementAndGet();
  }

  @Given("counter {word} goes up and waits for its gate")
  public void upAndWait(String name) throws InterruptedException {
    up(name);
    gate(name).await(30, TimeUnit.SECONDS);
  }

  @Given("counter {word} goes up and waits for its gate even when asked to stop")
  public void upAndKeepWaiting(String name) {
    up(name);
    Uninterruptibles.awaitUninterruptibly(gate(name), 30, TimeUnit.SECONDS);
  }

  @Given("gate {word} opens")
  public void open(String name) {
    gate(name).countDown();
  }

  @Given("counter {word} is read")
  public void read(String name) {
    echo(counter(name).get());
  }

  @Given("the step echoes {int} and {string}")
  public void echoArguments(int number, String text) {
    echo(List.of(number, text));
  }

  @Given("the step echoes its table")
  public void echoTable(DataTable table) {
    echo(
        table.cells().stream()
            .map(row -> row.stream().map(cell -> Objects.toString(cell, "")).toList())
            .toList());
  }

  @Given("the step echoes its text")
  public void echoText(String text) {
    echo(text);
  }

  @Given("the step echoes its trace context")
  public void echoTrace() {
    echo(Step.current().traceparent());
  }

  @Given("the step moves {word} to {word}")
  public void move(String from, String to) {
    Step step = Step.current();
    step.setJson(to, step.getJson(from).orElseThrow());
    step.delete(from);
  }

  @Given("the step logs parameter {word}")
  public void logParameter(String name) {
    Step.current().log(Step.current().param(name));
  }

  @Given("the step keeps {string} secret")
  public void keepSecret(String text) {
    Step.current().setSecret("echo", text);
    Step.current().log(text);
  }

  @Given("the step fails with {string}")
  public void fail(String text) {
    throw new AssertionError(text);
  }

  @Given("the step is pending")
  public void pending() {
    throw new PendingException();
  }

  @Given("the scenario remembers {word}")
  public void remember(String text) {
    word = text;
  }

  @Given("the scenario recalls its word")
  public void recall() {
    echo(word);
  }
}
