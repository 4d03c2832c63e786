package io.github.stepmesh.cucumber;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.stepmesh.execution.Execution;
import org.junit.jupiter.api.Test;
import stepmesh.step.v1.ResultOuterClass.Outcome;
import stepmesh.step.v1.Service.ExecuteRequest;
import stepmesh.step.v1.Service.Scenario;

class CucumberTeamTest {
  private static final String[] ARGUMENTS = {
    "--team", "conformance",
    "--glue", "example.conformance",
    "--object-factory", "io.cucumber.picocontainer.PicoFactory"
  };

  private final CucumberTeam team =
      new CucumberTeam(TeamOptions.parse(ARGUMENTS), false, unused -> {}, 1);

  private Outcome run(String hook, String scenario, boolean failed) {
    ExecuteRequest request =
        ExecuteRequest.newBuilder()
            .setDefinitionId(hook)
            .setScenario(Scenario.newBuilder().setId(scenario).setFailed(failed))
            .build();
    Execution execution = new Execution(request, hook);
    team.start(execution);
    return execution.result().join().getOutcome();
  }

  @Test
  void theAfterHookOfAnEvictedScenarioDoesNotPass() {
    assertThat(run(Catalog.END, "never begun", false)).isEqualTo(Outcome.OUTCOME_PASSED);
    run(Catalog.BEGIN, "oldest", false);
    run(Catalog.BEGIN, "newest", false);
    assertThat(run(Catalog.END, "oldest", false)).isEqualTo(Outcome.OUTCOME_STATE_LOST);
    assertThat(run(Catalog.END, "newest", false)).isEqualTo(Outcome.OUTCOME_PASSED);
    assertThat(run(Catalog.END, "failed before it began", true)).isEqualTo(Outcome.OUTCOME_PASSED);
  }
}
