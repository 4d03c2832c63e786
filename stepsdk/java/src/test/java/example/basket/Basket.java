package example.basket;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;

/** The state that one scenario's glue classes share. */
public class Basket {
  final List<Item> items = new ArrayList<>();
  final List<String> hooks = new ArrayList<>();
  String note = "";

  /** Something to buy. */
  public record Item(String name, BigDecimal price) {}
}
