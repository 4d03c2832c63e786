package io.github.stepmesh;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import stepmesh.step.v1.Service;
import stepmesh.step.v1.Service.DescribeRequest;
import stepmesh.step.v1.Service.DescribeResponse;
import stepmesh.step.v1.Service.ExecuteRequest;
import stepmesh.step.v1.Service.ExecuteResponse;
import stepmesh.step.v1.Service.Refusal;
import stepmesh.step.v1.StepServiceGrpc;

class DrainingTest {
  @TempDir Path dir;

  private Child startHeldRun(Child host) throws Exception {
    Files.writeString(
        dir.resolve("a.feature"),
        """
        Feature: Draining
          Scenario: Held
            When Noor adds 2 pairs of "boots" at €1.00
            And the step waits for the file "gate"
            Then the total is €2.00
        """);
    return Child.stepmesh(dir, "run", "--team", host.address(), "a.feature");
  }

  /** Spring has a shutdown hook of its own, which must not run under the open scenario. */
  @Test
  void anOpenScenarioEndsWhileNewOnesAreRefused() throws Exception {
    try (Child host = Factory.SPRING.host(dir, Map.of("STEPMESH_DRAIN", "2m"));
        Child run = startHeldRun(host)) {
      host.awaitLine("waiting for gate");
      host.terminate();
      host.awaitLine("draining");
      assertThat(beginScenario(host.address()).getRefusal()).isEqualTo(Refusal.REFUSAL_DRAINING);

      Files.createFile(dir.resolve("gate"));
      run.expectExit(0);
      assertThat(host.expectExit(0))
          .containsSubsequence("draining", "hook: Held PASSED", "hook: close");
    }
  }

  @Test
  void aSecondSignalEndsTheProcessAtOnce() throws Exception {
    try (Child host = Factory.PICO.host(dir, Map.of());
        Child run = startHeldRun(host)) {
      host.awaitLine("waiting for gate");
      host.terminate();
      host.awaitLine("draining");
      host.terminate();
      assertThat(host.expectExit(1)).doesNotContain("hook: close");
      assertThat(run.output()).doesNotContain("1 passed");
    }
  }

  private static ExecuteResponse beginScenario(String address) {
    ManagedChannel channel = ManagedChannelBuilder.forTarget(address).usePlaintext().build();
    try {
      StepServiceGrpc.StepServiceBlockingStub stub = StepServiceGrpc.newBlockingStub(channel);
      DescribeResponse host = stub.describe(DescribeRequest.getDefaultInstance());
      assertThat(host.getDraining()).isTrue();
      return stub.execute(
          ExecuteRequest.newBuilder()
              .setExecution(
                  Service.Execution.newBuilder()
                      .setId("new")
                      .setStartupId(host.getStartupId())
                      .setTicket(host.getTicket()))
              .setDefinitionId(host.getManifest().getHooks(0).getId())
              .setScenario(Service.Scenario.newBuilder().setId("new"))
              .build());
    } finally {
      channel.shutdownNow();
    }
  }
}
