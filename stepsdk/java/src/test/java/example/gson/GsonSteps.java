package example.gson;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.annotations.SerializedName;
import io.cucumber.java.en.Then;
import io.github.stepmesh.Step;
import java.util.List;
import java.util.Map;

/** Session values whose types are written for the team's own Gson. */
public class GsonSteps {
  record Order(@SerializedName("order_id") long id, Map<String, Object> more, String note) {}

  record Orders(List<Order> all) {}

  @Then("Gson's types and annotations work")
  public void work() {
    String json =
        "{\"all\":[{\"order_id\":9007199254740993,\"more\":{\"n\":1234567890123456789},\"note\":null}]}";
    Step step = Step.current();
    step.setJson("sent", json);

    Orders orders = step.get("sent", Orders.class);
    assertThat(orders.all().get(0).id()).isEqualTo(9007199254740993L);
    step.set("records", orders);
    assertThat(step.getJson("records")).hasValue(json);

    step.set("tree", step.get("sent", JsonObject.class));
    assertThat(step.getJson("tree")).hasValue(json);
  }
}
