package example.basket;

import static org.assertj.core.api.Assertions.assertThat;

import io.cucumber.java.After;
import io.cucumber.java.AfterAll;
import io.cucumber.java.AfterStep;
import io.cucumber.java.Before;
import io.cucumber.java.BeforeAll;
import io.cucumber.java.BeforeStep;
import io.cucumber.java.Scenario;

/** Hooks of every kind. The lines that they print let tests compare two runners. */
public class BasketHooks {
  private static final ThreadLocal<Basket> OF_THREAD = new ThreadLocal<>();

  private final Basket basket;

  public BasketHooks(Basket basket) {
    this.basket = basket;
  }

  @BeforeAll
  public static void open() {
    System.out.println("hook: open");
  }

  @AfterAll
  public static void close() {
    System.out.println("hook: close");
  }

  @Before
  public void last() {
    basket.hooks.add("last");
  }

  @Before(order = 1)
  public void first() {
    OF_THREAD.set(basket);
    basket.hooks.add("first");
  }

  @Before(value = "@gift and not @plain", order = 2)
  public void gift(Scenario scenario) {
    basket.hooks.add("gift for " + scenario.getName());
  }

  @Before(value = "@locked", order = 3)
  public void locked() {
    throw new IllegalStateException("the door is locked");
  }

  @BeforeStep("@slippery")
  public void slippery() {
    throw new IllegalStateException("the floor is wet");
  }

  @BeforeStep(order = 1)
  public void beforeStep() {
    assertThat(OF_THREAD.get()).isSameAs(basket);
    basket.hooks.add("<");
  }

  @AfterStep
  public void afterStep(Scenario scenario) {
    basket.hooks.add(">" + scenario.getStatus());
  }

  @After(order = 2)
  public void receipt(Scenario scenario) {
    basket.hooks.add("receipt");
    scenario.log("sold " + basket.items.size());
    scenario.attach(new byte[] {(byte) 0x89, 'P', 'N', 'G'}, "image/png", "receipt.png");
  }

  @After(order = 1)
  public void report(Scenario scenario) {
    System.out.println(
        "hook: " + scenario.getName() + " " + scenario.getStatus() + " " + basket.hooks);
  }
}
