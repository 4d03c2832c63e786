package example.recent;

import io.cucumber.java.BeforeStep;
import io.cucumber.java.Scenario;
import io.cucumber.java.Step;

/** A hook that needs Cucumber 7.34. */
public class RecentHooks {
  @BeforeStep
  public void beforeStep(Scenario scenario, Step step) {
    System.out.println("hook: before " + step.getText());
  }
}
