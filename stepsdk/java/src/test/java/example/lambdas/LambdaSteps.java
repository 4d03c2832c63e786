package example.lambdas;

import static org.assertj.core.api.Assertions.assertThat;

import io.cucumber.java.Before;
import io.cucumber.java.en.Then;
import io.cucumber.java.en.When;
import io.cucumber.java8.En;

/** Glue that registers itself anew for each scenario. */
public final class LambdaSteps implements En {
  private int count;

  public LambdaSteps() {
    Before(() -> count = 10);
    ParameterType("dozens", "([0-9]+) dozen", (String n) -> 12 * Integer.parseInt(n));
    When("{dozens} arrive", (Integer n) -> count += n);
    Then("there are {int}", (Integer want) -> assertThat(count).isEqualTo(want));
  }
}
