package io.github.stepmesh;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The object factories, each with the arguments that both runners take for the basket's glue. */
enum Factory {
  PICO("--object-factory", "io.cucumber.picocontainer.PicoFactory"),
  SPRING("--object-factory", "io.cucumber.spring.SpringFactory", "--glue", "example.spring");

  private final String[] own;

  Factory(String... own) {
    this.own = own;
  }

  List<String> with(String... args) {
    return Stream.of(own, args).flatMap(Stream::of).toList();
  }

  Child host(Path dir, Map<String, String> variables) throws IOException {
    return Child.host(
        dir,
        variables,
        with("--team", "basket", "--glue", "example.basket", "--glue", "example.probe"));
  }
}
