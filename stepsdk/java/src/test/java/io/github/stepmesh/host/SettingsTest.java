package io.github.stepmesh.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.InetSocketAddress;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTest {
  @Test
  void theDefaultIsAFreeLoopbackPort() {
    assertThat(Settings.from(Map.of()).listen()).isEqualTo(new InetSocketAddress("127.0.0.1", 0));
  }

  @ParameterizedTest
  @CsvSource({
    "0, 0",
    "1m30s, 90000",
    "250ms, 250",
    "1.5 seconds, 1500",
    "2 min, 120000",
    "500 millis, 500",
    ".5 Hrs, 1800000",
    "'1 minute, and 5 secs', 65000",
    "1 week 1d, 691200000"
  })
  void durationsAreRead(String text, long millis) {
    assertThat(Settings.from(Map.of("STEPMESH_DRAIN", text)).drain()).hasMillis(millis);
  }

  @ParameterizedTest
  @CsvSource({
    "STEPMESH_LISTEN, :7001, needs TLS", "STEPMESH_LISTEN, 0.0.0.0:7001, needs TLS",
        "STEPMESH_TLS_CERT, a.pem, needs TLS",
    "STEPMESH_LISTEN, 127.0.0.1, no HOST:PORT", "STEPMESH_DRAIN, 30, no duration",
        "STEPMESH_LINGER, 1s and more, no duration"
  })
  void anUnsafeOrUnreadableSettingIsRefused(String variable, String value, String message) {
    assertThatThrownBy(() -> Settings.from(Map.of(variable, value))).hasMessageContaining(message);
  }
}
