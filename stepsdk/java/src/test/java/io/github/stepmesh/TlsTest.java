package io.github.stepmesh;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TlsTest {
  private static final String ISSUE =
      Path.of("../../deploy/certificate").toAbsolutePath().toString();

  @TempDir Path dir;

  private void run(String... command) throws Exception {
    new Child(dir, Map.of(), List.of(command)).expectExit(0);
  }

  private String listSteps(Child host, String caller, int status) throws Exception {
    Map<String, String> variables =
        Map.of(
            "STEPMESH_TLS_CA",
            "server-ca.pem",
            "STEPMESH_CLIENT_CERT",
            caller + ".pem",
            "STEPMESH_CLIENT_KEY",
            caller + ".key");
    return Child.stepmesh(dir, variables, "steps", "--team", host.address()).expectExit(status);
  }

  @Test
  void onlyACallerOfTheRightAuthorityIsServedAlsoAfterARenewal() throws Exception {
    run(ISSUE, ".", "server", "basket", "127.0.0.1");
    run(ISSUE, ".", "caller", "coordinator");
    run(ISSUE, "other", "caller", "stranger");
    try (Child host =
        Factory.PICO.host(
            dir,
            Map.of(
                "STEPMESH_TLS_CERT",
                "basket.pem",
                "STEPMESH_TLS_KEY",
                "basket.key",
                "STEPMESH_TLS_CLIENT_CA",
                "caller-ca.pem"))) {
      assertThat(host.address()).startsWith("tls://");
      assertThat(listSteps(host, "coordinator", 0)).contains("an empty basket");
      assertThat(listSteps(host, "other/stranger", 2)).doesNotContain("an empty basket");

      Files.delete(dir.resolve("server-ca.pem"));
      run(ISSUE, ".", "server", "basket", "127.0.0.1");
      Files.copy(
          dir.resolve("other/caller-ca.pem"),
          dir.resolve("caller-ca.pem"),
          StandardCopyOption.REPLACE_EXISTING);
      assertThat(listSteps(host, "other/stranger", 0)).contains("an empty basket");
    }
  }
}
