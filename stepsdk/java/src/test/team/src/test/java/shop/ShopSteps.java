package shop;

import com.google.gson.annotations.SerializedName;
import com.google.protobuf.Int32Value;
import io.cucumber.java.en.Then;
import io.github.stepmesh.Step;

/** Uses the team's own protobuf and Gson, and the OpenTelemetry that its parent pins. */
public class ShopSteps {
  static class Order {
    @SerializedName("order_id")
    int id;
  }

  @Then("order {int} comes back as it was set")
  public void comesBack(int id) {
    Step.openTelemetry().getTracer("shop").spanBuilder("order").startSpan().end();
    Step.current().setJson("order", "{\"order_id\":" + Int32Value.of(id).getValue() + "}");
    if (Step.current().get("order", Order.class).id != id) {
      throw new AssertionError("the order has lost its id");
    }
  }
}
