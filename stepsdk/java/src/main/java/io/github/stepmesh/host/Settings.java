package io.github.stepmesh.host;

import com.google.common.net.HostAndPort;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What the STEPMESH_ variables say. A text is empty when its variable is not set. */
public record Settings(
    InetSocketAddress listen,
    String advertise,
    String addressFile,
    String environment,
    Duration drain,
    Duration linger,
    Optional<TlsFiles> tls) {
  private static final Pattern DURATION_PART =
      Pattern.compile("\\G(?:(?!^),? and|(?!^),)?\\s*(\\d{1,9}(?:\\.\\d+)?|\\.\\d+)\\s*([a-z]+)");

  /** A service's certificate and key, and the authority that signs its callers' certificates. */
  public record TlsFiles(Path cert, Path key, Path clientCa) {}

  /** Reads and checks the variables. */
  public static Settings from(Map<String, String> variables) {
    Map<String, String> set = new HashMap<>(variables);
    set.values().removeIf(String::isEmpty);
    InetSocketAddress listen = address(set.getOrDefault("STEPMESH_LISTEN", "127.0.0.1:0"));
    return new Settings(
        listen,
        set.getOrDefault("STEPMESH_ADVERTISE", ""),
        set.getOrDefault("STEPMESH_ADDRESS_FILE", ""),
        set.getOrDefault("STEPMESH_REGISTER", ""),
        duration(set, "STEPMESH_DRAIN", "30s"),
        duration(set, "STEPMESH_LINGER", "15s"),
        tls(set, listen));
  }

  private static InetSocketAddress address(String text) {
    try {
      HostAndPort parts = HostAndPort.fromString(text);
      InetSocketAddress address =
          parts.getHost().isEmpty()
              ? new InetSocketAddress(parts.getPort())
              : new InetSocketAddress(parts.getHost(), parts.getPort());
      if (address.isUnresolved()) {
        throw new IllegalArgumentException("the host is unknown");
      }
      return address;
    } catch (IllegalArgumentException | IllegalStateException e) {
      throw new IllegalArgumentException("STEPMESH_LISTEN: \"" + text + "\" is no HOST:PORT", e);
    }
  }

  private static Optional<TlsFiles> tls(Map<String, String> set, InetSocketAddress listen) {
    List<Path> files =
        Stream.of("STEPMESH_TLS_CERT", "STEPMESH_TLS_KEY", "STEPMESH_TLS_CLIENT_CA")
            .filter(set::containsKey)
            .map(name -> Path.of(set.get(name)))
            .toList();
    if (files.isEmpty() && listen.getAddress().isLoopbackAddress()) {
      return Optional.empty();
    }
    if (files.size() < 3) {
      throw new IllegalArgumentException(
          "serving steps on "
              + listen.getHostString()
              + " needs TLS and a check on callers: "
              + "set STEPMESH_TLS_CERT, STEPMESH_TLS_KEY and STEPMESH_TLS_CLIENT_CA");
    }
    return Optional.of(new TlsFiles(files.get(0), files.get(1), files.get(2)));
  }

  private static Duration duration(Map<String, String> set, String variable, String otherwise) {
    String text = set.getOrDefault(variable, otherwise).strip().toLowerCase(Locale.ROOT);
    double millis = 0;
    int read = 0;
    for (Matcher part = DURATION_PART.matcher(text);
        part.find() && millisIn(part.group(2)) > 0;
        read = part.end()) {
      millis += Double.parseDouble(part.group(1)) * millisIn(part.group(2));
    }
    if (!text.equals("0") && (read == 0 || read < text.length())) {
      throw new IllegalArgumentException(
          variable + ": \"" + text + "\" is no duration such as 45 seconds or 1m30s");
    }
    return Duration.ofMillis(Math.round(millis));
  }

  private static long millisIn(String unit) {
    return switch (unit) {
      case "ms", "millis", "millisecond", "milliseconds" -> 1;
      case "s", "sec", "secs", "second", "seconds" -> 1000;
      case "m", "min", "mins", "minute", "minutes" -> 60_000;
      case "h", "hr", "hrs", "hour", "hours" -> 3_600_000;
      case "d", "day", "days" -> 86_400_000;
      case "w", "wk", "wks", "week", "weeks" -> 604_800_000;
      default -> 0;
    };
  }
}
