package example.misnamed;

import io.cucumber.java.en.When;
import io.github.stepmesh.Needs;
import io.github.stepmesh.Provides;

public class MisnamedSteps {
  @Needs("order.<1>")
  @Provides("parcel.<2>")
  @When("the order ships to {string}")
  public void ship(String who) {}
}
