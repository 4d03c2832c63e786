package example.stuck;

import io.cucumber.java.AfterAll;
import io.cucumber.java.en.Given;
import java.util.concurrent.Semaphore;

/** A step that never returns, and a clean-up that never does either. */
public class StuckSteps {
  private static final Semaphore NEVER = new Semaphore(0);

  @Given("a hang")
  public void hang() {
    NEVER.acquireUninterruptibly();
  }

  @AfterAll
  public static void cleanUp() {
    System.out.println("cleaning up");
    NEVER.acquireUninterruptibly();
  }
}
