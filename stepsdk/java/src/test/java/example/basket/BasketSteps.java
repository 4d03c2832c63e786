package example.basket;

import static org.assertj.core.api.Assertions.assertThat;

import io.cucumber.datatable.DataTable;
import io.cucumber.java.PendingException;
import io.cucumber.java.Transpose;
import io.cucumber.java.en.Given;
import io.cucumber.java.en.Then;
import io.cucumber.java.en.When;
import java.math.BigDecimal;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Assumptions;

/** Ordinary glue, which knows nothing of Stepmesh. */
public class BasketSteps {
  private final Basket basket;

  public BasketSteps(Basket basket) {
    this.basket = basket;
  }

  @Given("an empty basket")
  public void empty() {
    assertThat(basket.items).isEmpty();
  }

  @When("{word} adds {int} pair(s) of {string} at {euros}")
  public void add(String who, int count, String name, BigDecimal price) {
    basket.items.addAll(Collections.nCopies(count, new Basket.Item(name, price)));
  }

  @When("these items are added:")
  public void addAll(List<Basket.Item> items) {
    basket.items.addAll(items);
  }

  @When("this item is added:")
  public void addOne(@Transpose Basket.Item item) {
    basket.items.add(item);
  }

  @When("^delivery is ([A-Z]+)(?: in (\\d+) days)?")
  public void deliver(BasketTypes.Delivery how, Integer days) {
    basket.note = how + " " + days;
  }

  @When("it goes to:")
  public void address(List<BasketTypes.Address> to) {
    basket.note = to.get(0).streetName() + " " + to.get(0).houseNumber();
  }

  @When("the card reads:")
  public void card(BasketTypes.Card card) {
    basket.note = card.text();
  }

  @When("the basket is shared")
  public void share() {
    throw new PendingException();
  }

  @When("the shop is closed")
  public void closed() {
    Assumptions.abort("come back tomorrow");
  }

  @Then("the total is {euros}")
  public void total(BigDecimal want) {
    BigDecimal total =
        basket.items.stream().map(Basket.Item::price).reduce(BigDecimal.ZERO, BigDecimal::add);
    assertThat(total).as("the total").isEqualByComparingTo(want);
  }

  @Then("the first item is {string}")
  public void first(String name) {
    assertThat(basket.items.get(0).name()).isEqualTo(name);
  }

  @Then("the items are:")
  public void items(DataTable want) {
    want.diff(DataTable.create(basket.items.stream().map(item -> List.of(item.name())).toList()));
  }

  @Then("the note says {string}")
  public void note(String want) {
    assertThat(basket.note).isEqualTo(want);
  }

  @Then("the hooks so far are {string}")
  public void hooks(String want) {
    assertThat(String.join(", ", basket.hooks)).isEqualTo(want);
  }
}
