package example.leaking;

import io.cucumber.java.AfterAll;
import io.cucumber.java.BeforeAll;
import io.cucumber.java.en.Given;

/** A suite that fails only at its end. */
public class LeakingSteps {
  @BeforeAll
  public static void open() {
    System.out.println("hook: open");
  }

  @Given("it runs {word}")
  public void run(String name) {
    System.out.println("ran: " + name);
  }

  @AfterAll
  public static void close() {
    System.out.println("hook: close");
    throw new AssertionError("a leak");
  }
}
