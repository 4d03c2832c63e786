package example.runners;

import io.cucumber.junit.Cucumber;
import io.cucumber.junit.CucumberOptions;
import org.junit.platform.suite.api.ConfigurationParameter;
import org.junit.platform.suite.api.DisableParentConfigurationParameters;
import org.junit.platform.suite.api.ExcludeTags;
import org.junit.platform.suite.api.IncludeEngines;
import org.junit.platform.suite.api.IncludeTags;
import org.junit.platform.suite.api.Suite;
import org.junit.runner.RunWith;

/** Runner classes as teams write them. The glue of each keeps it out of the other tests. */
@SuppressWarnings({"deprecation", "removal"}) // Teams still use JUnit 4.
public final class Runners {
  private Runners() {}

  @RunWith(Cucumber.class)
  public static class Plain {}

  @CucumberOptions(tags = "not @destructive")
  public abstract static class Careful {}

  @RunWith(Cucumber.class)
  @CucumberOptions(glue = "shop.one", tags = "@smoke or @quick", features = "src/test/features")
  public static class Smoke extends Careful {}

  @RunWith(Cucumber.class)
  @CucumberOptions(glue = "shop.one", features = "@target/rerun.txt")
  public static class Failures {}

  @RunWith(Cucumber.class)
  @CucumberOptions(glue = "shop.two", tags = "@nightly")
  public static class Nightly {}

  @RunWith(Cucumber.class)
  @CucumberOptions(glue = "classpath:shop/two", tags = "@destructive")
  public static class Emergency {}

  @CucumberOptions(glue = "shop.narrow", features = "src/test/features/basket.feature")
  public static class Narrow {}

  @CucumberOptions(glue = "example.leaking", features = "src/test/resources/safe")
  public static class Safe {}

  @CucumberOptions(glue = "shop.elsewhere", features = "nowhere")
  public static class Elsewhere {}

  @CucumberOptions(
      glue = "shop.named",
      name = {"^Pay", "refund"})
  public static class Named {}

  @Suite
  @IncludeEngines("cucumber")
  @ConfigurationParameter(key = "cucumber.glue", value = "shop.platform")
  public static class Platform {}

  @ConfigurationParameter(key = "cucumber.glue", value = "shop.tagged")
  @ConfigurationParameter(key = "cucumber.filter.tags", value = "not @wip")
  @IncludeTags({"smoke & !slow", "quick"})
  @ExcludeTags("destructive")
  public static class Tagged extends Platform {}

  @DisableParentConfigurationParameters
  @ConfigurationParameter(key = "cucumber.glue", value = "shop.alone")
  public static class Alone extends Platform {}

  @ConfigurationParameter(key = "cucumber.glue", value = "shop.untagged")
  @IncludeTags("none()")
  public static class Untagged extends Platform {}

  @Suite
  @IncludeEngines("junit-jupiter")
  @ExcludeTags("slow")
  public static class UnitTests {}
}
