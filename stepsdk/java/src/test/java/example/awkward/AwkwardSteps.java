package example.awkward;

import io.cucumber.java.ParameterType;
import io.cucumber.java.en.Given;

/** Patterns that do not carry over exactly. Only their manifest is tested. */
public class AwkwardSteps {
  @ParameterType("\\w+")
  public String name(String text) {
    return text;
  }

  @ParameterType("\\p{Upper}+")
  public String code(String text) {
    return text;
  }

  @Given("^a (\\d++) possessive$")
  public void possessive(int n) {}

  @Given("the code {code}")
  public void coded(String code) {}

  @Given("{name} pays {double}")
  public void pays(String name, double amount) {}

  @Given("a {colour} shoe")
  public void unknown(String colour) {}

  @Given("/yes|no/")
  public void either() {}
}
