package example.named;

import io.cucumber.java.en.When;
import io.github.stepmesh.Needs;
import io.github.stepmesh.Provides;

public class NamedSteps {
  @Needs({"order.<2>", "depot"})
  @Provides("parcel.<2>")
  @When("{int} pairs ship to {string}")
  public void ship(int pairs, String who) {}
}
