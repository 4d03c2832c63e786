package example.probe;

import static org.assertj.core.api.Assertions.assertThat;

import io.cucumber.java.en.Given;
import io.cucumber.java.en.Then;
import io.github.stepmesh.Repeatable;
import io.github.stepmesh.Step;
import io.opentelemetry.context.Context;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/** Steps that let a test hold a scenario at a known place. They go with the basket's glue. */
public class ProbeSteps {
  private static final AtomicInteger ARRIVED = new AtomicInteger();

  private int tries;

  @Given("{int} scenarios meet")
  public void meet(int count) throws InterruptedException {
    ARRIVED.incrementAndGet();
    while (ARRIVED.get() < count) {
      Thread.sleep(10);
    }
  }

  @Given("the step waits for the file {string}")
  public void await(String file) throws InterruptedException {
    System.out.println("waiting for " + file);
    while (!Files.exists(Path.of(file))) {
      Thread.sleep(10);
    }
  }

  @Given("a pooled thread puts {word} in the session")
  public void put(String word) {
    CompletableFuture.runAsync(Context.current().wrap(() -> Step.current().set("word", word)))
        .join();
  }

  @Then("the session holds {word}")
  public void holds(String word) {
    assertThat(Step.current().get("word", String.class)).isEqualTo(word);
  }

  @Repeatable
  @Then("the third try passes")
  public void third() {
    assertThat(++tries).isEqualTo(3);
  }

  @Then("{bigdecimal} is the whole number {int}")
  public void number(BigDecimal amount, int want) {
    assertThat(amount).isEqualByComparingTo(BigDecimal.valueOf(want));
  }

  @Then("{string} and {string} arrive as they were set")
  public void arrive(String first, String second) {
    assertThat(first).isEqualTo(Step.current().param("value"));
    assertThat(second).isEqualTo("end");
  }

  @Given("{} pays {}")
  public void pays(String from, String to) {
    System.out.println("paid " + to);
  }
}
