package com.example.shipping;

import io.cucumber.java.ParameterType;
import io.cucumber.java.en.Then;
import io.cucumber.java.en.When;
import io.github.stepmesh.Repeatable;
import io.github.stepmesh.Step;
import java.io.IOException;
import java.net.URI;
import java.util.Locale;

/** The steps of team shipping. Each scenario gets an object of its own. */
public class ShippingSteps {
  private static final Depot DEPOT = new Depot();

  /** What team orders keeps in the session. */
  private record Link(String id, URI url) {}

  private Depot.Parcel parcel;

  @ParameterType("bike|post")
  public Depot.Carrier carrier(String name) {
    return Depot.Carrier.valueOf(name.toUpperCase(Locale.ROOT));
  }

  @When("the order ships by {carrier}")
  public void ship(Depot.Carrier carrier) throws IOException, InterruptedException {
    Step step = Step.current();
    Link order = step.get("order", Link.class);
    parcel = DEPOT.ship(order.url(), carrier, step.executionId(), step.traceparent());
    step.log("order " + order.id() + " is in " + parcel.id());
    step.set("parcel", parcel);
  }

  @Repeatable
  @Then("the parcel is addressed to {word}")
  public void addressedTo(String name) {
    if (parcel == null) {
      throw new AssertionError("nothing has shipped");
    }
    if (!parcel.addressee().equals(name)) {
      throw new AssertionError(parcel.id() + " is addressed to " + parcel.addressee());
    }
  }
}
