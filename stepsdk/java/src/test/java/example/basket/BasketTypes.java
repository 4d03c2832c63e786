package example.basket;

import com.google.gson.Gson;
import io.cucumber.java.DataTableType;
import io.cucumber.java.DefaultDataTableEntryTransformer;
import io.cucumber.java.DocStringType;
import io.cucumber.java.ParameterType;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.util.Locale;
import java.util.Map;

/** Parameter, table and doc string types. */
public class BasketTypes {
  /** How the basket is sent. */
  public enum Delivery {
    STANDARD,
    EXPRESS
  }

  /** Where it goes. */
  public record Address(String streetName, Integer houseNumber) {}

  /** What goes with it. */
  public record Card(String text) {}

  @ParameterType("€([0-9]+)\\.([0-9]{2})")
  public BigDecimal euros(String whole, String cents) {
    return new BigDecimal(whole + "." + cents);
  }

  @DataTableType
  public Basket.Item item(Map<String, String> row) {
    return new Basket.Item(row.get("name"), new BigDecimal(row.get("price")));
  }

  @DefaultDataTableEntryTransformer(headersToProperties = true)
  public Object entry(Map<String, String> row, Type type) {
    return new Gson().fromJson(new Gson().toJson(row), type);
  }

  @DocStringType
  public Card card(String text) {
    return new Card(text.toUpperCase(Locale.ROOT));
  }
}
