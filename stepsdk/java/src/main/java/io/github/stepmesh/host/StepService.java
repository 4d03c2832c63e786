package io.github.stepmesh.host;

import com.google.common.hash.Hashing;
import io.github.stepmesh.execution.Execution;
import io.grpc.Status;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import stepmesh.step.v1.Service;
import stepmesh.step.v1.Service.CancelRequest;
import stepmesh.step.v1.Service.CancelResponse;
import stepmesh.step.v1.Service.DescribeRequest;
import stepmesh.step.v1.Service.DescribeResponse;
import stepmesh.step.v1.Service.ExecuteRequest;
import stepmesh.step.v1.Service.ExecuteResponse;
import stepmesh.step.v1.Service.InspectRequest;
import stepmesh.step.v1.Service.InspectResponse;
import stepmesh.step.v1.Service.Refusal;
import stepmesh.step.v1.Service.ReleaseRequest;
import stepmesh.step.v1.Service.ReleaseResponse;
import stepmesh.step.v1.StepServiceGrpc;

/** Answers the calls of the step protocol. No call waits for a handler on its own thread. */
final class StepService extends StepServiceGrpc.StepServiceImplBase {
  private static final int MAX_EXECUTION_ID = 200;

  private final Team team;
  private final Settings settings;
  private final String startupId = UUID.randomUUID().toString();
  private final String manifestHash;
  private final Map<String, String> namesById = new HashMap<>();
  private final Ledger ledger = new Ledger(Ledger.Bounds.DEFAULT);

  // A draining instance serves only the scenarios whose state it holds. A closed one starts
  // nothing. Neither goes back, which makes their refusals final.
  private volatile boolean draining;
  private volatile boolean closed;

  /** Some coordinator has the start-up id. */
  private volatile boolean known;

  StepService(Team team, Settings settings) {
    this.team = team;
    this.settings = settings;
    manifestHash = Hashing.sha256().hashBytes(team.manifest().toByteArray()).toString();
    team.manifest().getPatternsList().forEach(p -> namesById.put(p.getId(), p.getSource()));
    team.manifest().getHooksList().forEach(h -> namesById.put(h.getId(), h.getName()));
  }

  @Override
  public void describe(DescribeRequest request, StreamObserver<DescribeResponse> caller) {
    known = true;
    DescribeResponse.Builder reply =
        DescribeResponse.newBuilder()
            .setStartupId(startupId)
            .setManifestHash(manifestHash)
            .setEnvironment(settings.environment())
            .setTicket(ledger.ticket())
            .setDraining(draining);
    if (!request.getKnownManifestHash().equals(manifestHash)) {
      reply.setManifest(team.manifest());
    }
    send(caller, reply.build());
  }

  @Override
  public void execute(ExecuteRequest request, StreamObserver<ExecuteResponse> caller) {
    if (rejects(request.getExecution(), caller)) {
      return;
    }
    // Dropping the call stops nothing, and with a handler for that, a late reply is no error.
    ((ServerCallStreamObserver<ExecuteResponse>) caller).setOnCancelHandler(() -> {});
    ledger.release(request.getReleasedList());
    Ledger.Admission admission = admit(request);
    admission.toStart().ifPresent(team::start);
    admission
        .answer()
        .thenAccept(answer -> send(caller, answer.reply().setTicket(ledger.ticket()).build()));
  }

  private Ledger.Admission admit(ExecuteRequest request) {
    if (!request.getExecution().getStartupId().equals(startupId)) {
      return Ledger.Admission.refused(Refusal.REFUSAL_OTHER_INSTANCE);
    }
    return ledger.enter(
        request.getExecution(),
        () -> objection(request),
        () -> new Execution(request, namesById.get(request.getDefinitionId())));
  }

  private Optional<Refusal> objection(ExecuteRequest request) {
    if (!settings.environment().isEmpty()
        && !settings.environment().equals(request.getEnvironment())) {
      return Optional.of(Refusal.REFUSAL_OTHER_ENVIRONMENT);
    }
    if (!namesById.containsKey(request.getDefinitionId())) {
      return Optional.of(Refusal.REFUSAL_UNKNOWN_DEFINITION);
    }
    if (closed || (draining && !team.holds(request.getScenario().getId()))) {
      return Optional.of(Refusal.REFUSAL_DRAINING);
    }
    return Optional.empty();
  }

  @Override
  public void cancel(CancelRequest request, StreamObserver<CancelResponse> caller) {
    if (rejects(request.getExecution(), caller)) {
      return;
    }
    if (request.getExecution().getStartupId().equals(startupId)) {
      ledger.cancel(request.getExecution());
    }
    send(caller, CancelResponse.getDefaultInstance());
  }

  @Override
  public void release(ReleaseRequest request, StreamObserver<ReleaseResponse> caller) {
    ledger.release(request.getExecutionIdsList());
    send(caller, ReleaseResponse.getDefaultInstance());
  }

  @Override
  public void inspect(InspectRequest request, StreamObserver<InspectResponse> caller) {
    Service.Execution asked = request.getExecution();
    if (rejects(asked, caller)) {
      return;
    }
    boolean running = asked.getStartupId().equals(startupId) && ledger.isRunning(asked.getId());
    send(caller, InspectResponse.newBuilder().setRunning(running).build());
  }

  /** Says whether any handler has not returned, also one that was abandoned. */
  boolean isRunningAny() {
    return ledger.isRunningAny();
  }

  private static boolean rejects(Service.Execution execution, StreamObserver<?> caller) {
    int size = execution.getIdBytes().size();
    if (size > 0 && size <= MAX_EXECUTION_ID) {
      return false;
    }
    caller.onError(
        Status.INVALID_ARGUMENT
            .withDescription("an execution id has 1 to " + MAX_EXECUTION_ID + " bytes")
            .asException());
    return true;
  }

  private static <T> void send(StreamObserver<T> caller, T reply) {
    caller.onNext(reply);
    caller.onCompleted();
  }

  /** Lets the open scenarios end, waits for every result, and gives those time to be stored. */
  void drain() throws InterruptedException {
    long began = System.nanoTime();
    draining = true;
    System.err.println("draining team " + team.manifest().getTeam());
    await(settings.drain(), () -> !ledger.hasUnanswered() && !team.holdsAny());
    closed = true;
    await(ChronoUnit.FOREVER.getDuration(), () -> !ledger.hasUnanswered());
    await(settings.drain(), () -> !ledger.keepsAny());
    if (known && !settings.environment().isEmpty()) {
      // A coordinator may have died between committing a step to this instance and sending it.
      // Only this instance can tell its successor that the step never started.
      TimeUnit.NANOSECONDS.sleep(settings.linger().toNanos() - (System.nanoTime() - began));
    }
  }

  private static void await(Duration patience, BooleanSupplier reached)
      throws InterruptedException {
    long began = System.nanoTime();
    while (!reached.getAsBoolean()
        && Duration.ofNanos(System.nanoTime() - began).compareTo(patience) < 0) {
      Thread.sleep(10);
    }
  }
}
