package io.github.stepmesh.execution;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import stepmesh.step.v1.Service.ExecuteRequest;

class SessionTest {
  @Test
  void aMissingKeyWithANameSaysWhoHasOne() {
    Session session = new Execution(ExecuteRequest.getDefaultInstance(), "step").session();
    session.set("parcel.Noor", "1", false);
    session.set("parcel.J. Doe", "2", false);
    session.set("parcels", "3", false);
    assertThat(session.others("parcel.Sam")).isEqualTo("\"parcel\" for J. Doe, Noor");
    assertThat(session.others("order.Sam")).isEqualTo("[parcel.J. Doe, parcel.Noor, parcels]");
  }
}
