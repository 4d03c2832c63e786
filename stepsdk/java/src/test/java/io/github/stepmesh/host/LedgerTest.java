package io.github.stepmesh.host;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.util.Durations;
import io.github.stepmesh.execution.Execution;
import io.github.stepmesh.execution.Verdict;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import stepmesh.step.v1.Service;
import stepmesh.step.v1.Service.ExecuteRequest;
import stepmesh.step.v1.Service.ExecuteResponse;

/** The bounds, which "stepmesh verify" cannot reach. */
class LedgerTest {
  private static Service.Execution asked(String id, long ticket) {
    return Service.Execution.newBuilder().setId(id).setTicket(ticket).build();
  }

  /** Says "ran", "kept" or the refusal. */
  private static String ask(Ledger ledger, String id, long ticket) {
    Ledger.Admission admission =
        ledger.enter(
            asked(id, ticket),
            Optional::empty,
            () -> new Execution(ExecuteRequest.getDefaultInstance(), id));
    admission.toStart().ifPresent(execution -> execution.run(() -> Verdict.PASSED));
    ExecuteResponse answer = admission.answer().join().reply().build();
    return answer.hasRefusal()
        ? answer.getRefusal().name()
        : admission.toStart().isPresent() ? "ran" : "kept";
  }

  @ParameterizedTest
  @CsvSource({"1, 1000000", "1000, 1"})
  void noIdRunsTwiceHoweverLittleIsRemembered(int results, long bytes) {
    Ledger ledger = new Ledger(new Ledger.Bounds(results, bytes, 2));
    for (int n = 1; n <= 10; n++) {
      assertThat(ask(ledger, "id" + n, n)).isEqualTo("ran");
    }
    for (int n = 1; n < 10; n++) {
      assertThat(ask(ledger, "id" + n, n)).isEqualTo("REFUSAL_FORGOTTEN");
    }
    assertThat(ask(ledger, "id10", 10)).isEqualTo("kept");
    assertThat(ask(ledger, "new", ledger.ticket())).isEqualTo("ran");
  }

  @Test
  void anAbandonedHandlerRunsUntilItReturnsThoughItsEntryIsGone() {
    Ledger ledger = new Ledger(new Ledger.Bounds(1, 1, 1));
    ExecuteRequest request =
        ExecuteRequest.newBuilder().setTimeout(Durations.fromMillis(1)).build();
    Ledger.Admission stuck =
        ledger.enter(asked("stuck", 1), Optional::empty, () -> new Execution(request, "stuck"));
    assertThat(stuck.answer().join().reply().getResult().getAbandoned()).isTrue();
    for (String id : List.of("a", "b", "c", "stuck")) {
      assertThat(ask(ledger, id, ledger.ticket())).isEqualTo("ran");
    }
    assertThat(ledger.isRunning("stuck")).isTrue();

    stuck.toStart().orElseThrow().run(() -> Verdict.PASSED);
    assertThat(ledger.isRunningAny()).isFalse();
  }

  @Test
  void aCancelledIdStaysBlockedOnceItIsForgotten() {
    Ledger ledger = new Ledger(new Ledger.Bounds(1, 1, 1));
    ledger.cancel(asked("a", 1));
    assertThat(ask(ledger, "a", 1)).isEqualTo("REFUSAL_CANCELLED");
    ledger.cancel(asked("b", 2));
    assertThat(ask(ledger, "a", 1)).isEqualTo("REFUSAL_FORGOTTEN");
  }
}
