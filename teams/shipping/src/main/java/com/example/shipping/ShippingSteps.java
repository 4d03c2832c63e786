package com.example.shipping;

import io.cucumber.java.ParameterType;
import io.cucumber.java.en.Then;
import io.cucumber.java.en.When;
import io.github.stepmesh.Needs;
import io.github.stepmesh.Provides;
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

  @Needs("order")
  @Provides("parcel")
  @When("the order ships by {carrier}")
  public void shipTheOrder(Depot.Carrier carrier) throws IOException, InterruptedException {
    ship("order", "parcel", carrier);
  }

  @Needs("order.<1>")
  @Provides("parcel.<1>")
  @When("{word}'s order ships by {carrier}")
  public void shipFor(String who, Depot.Carrier carrier) throws IOException, InterruptedException {
    ship("order." + who, "parcel." + who, carrier);
  }

  private void ship(String orderKey, String parcelKey, Depot.Carrier carrier)
      throws IOException, InterruptedException {
    Step step = Step.current();
    Link order = step.get(orderKey, Link.class);
    parcel = DEPOT.ship(order.url(), carrier, step.executionId(), step.traceparent());
    step.log("order " + order.id() + " is in " + parcel.id());
    step.set(parcelKey, parcel);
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
