package io.github.stepmesh;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.util.Durations;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import stepmesh.step.v1.ManifestOuterClass.Manifest;
import stepmesh.step.v1.Service;
import stepmesh.step.v1.Service.DescribeRequest;
import stepmesh.step.v1.Service.DescribeResponse;
import stepmesh.step.v1.Service.ExecuteRequest;
import stepmesh.step.v1.Service.InspectRequest;
import stepmesh.step.v1.Service.ReleaseRequest;
import stepmesh.step.v1.StepServiceGrpc;

/** A handler that never returns, in a host that is told to stop. */
class OverrunTest {
  @TempDir Path dir;
  private ManagedChannel channel;
  private StepServiceGrpc.StepServiceBlockingStub stub;

  private Child host(String drain) throws Exception {
    return Child.host(
        dir,
        Map.of("STEPMESH_DRAIN", drain),
        Factory.PICO.with("--team", "stuck", "--glue", "example.stuck"));
  }

  /** Leaves a handler running, and no scenario open. */
  private InspectRequest abandon(Child host) throws Exception {
    channel = ManagedChannelBuilder.forTarget(host.address()).usePlaintext().build();
    stub = StepServiceGrpc.newBlockingStub(channel);
    Manifest manifest = stub.describe(DescribeRequest.getDefaultInstance()).getManifest();
    execute(request(manifest.getHooks(0).getId()));
    ExecuteRequest.Builder hang =
        request(manifest.getPatterns(0).getId())
            .setStep(Service.Step.newBuilder().setText("a hang"))
            .setTimeout(Durations.fromSeconds(1));
    assertThat(execute(hang).getResult().getAbandoned()).isTrue();
    execute(request(manifest.getHooks(1).getId()).setTimeout(Durations.fromMillis(1)));
    return InspectRequest.newBuilder().setExecution(hang.getExecution()).build();
  }

  private ExecuteRequest.Builder request(String definition) {
    DescribeResponse now = stub.describe(DescribeRequest.getDefaultInstance());
    return ExecuteRequest.newBuilder()
        .setExecution(
            Service.Execution.newBuilder()
                .setId(UUID.randomUUID().toString())
                .setStartupId(now.getStartupId())
                .setTicket(now.getTicket()))
        .setDefinitionId(definition)
        .setScenario(Service.Scenario.newBuilder().setId("one"));
  }

  private Service.ExecuteResponse execute(ExecuteRequest.Builder request) {
    Service.ExecuteResponse reply = stub.execute(request.build());
    stub.release(
        ReleaseRequest.newBuilder().addExecutionIds(request.getExecution().getId()).build());
    return reply;
  }

  @AfterEach
  void hangUp() {
    channel.shutdownNow();
  }

  @Test
  void thePortIsOpenForAsLongAsTheProcessLives() throws Exception {
    try (Child host = host("10m")) {
      InspectRequest inspection = abandon(host);
      host.terminate();
      host.awaitLine("cleaning up");
      assertThat(stub.inspect(inspection).getRunning()).isTrue();
    }
  }

  @Test
  void itDoesNotKeepTheProcessAlive() throws Exception {
    try (Child host = host("100ms")) {
      abandon(host);
      host.terminate();
      assertThat(host.expectExit(1)).contains("did not end within STEPMESH_DRAIN");
    }
  }
}
