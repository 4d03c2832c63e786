package io.github.stepmesh;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConformanceTest {
  @Test
  void verifyPassesTheHost(@TempDir Path dir) throws Exception {
    Map<String, String> variables =
        Map.of("STEPMESH_ADDRESS_FILE", "address", "STEPMESH_REGISTER", "test");
    try (Child host =
        Child.host(
            dir,
            variables,
            Factory.PICO.with("--team", "conformance", "--glue", "example.conformance"))) {
      Child.stepmesh(dir, "verify", host.address()).expectExit(0);
      assertThat(dir.resolve("address")).hasContent(host.address());
    }
  }
}
