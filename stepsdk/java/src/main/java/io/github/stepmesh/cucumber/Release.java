package io.github.stepmesh.cucumber;

import java.util.MissingResourceException;
import java.util.Optional;
import java.util.ResourceBundle;

/**
 * The release of Cucumber on the class path. It loads no class of Cucumber's, as any may be absent.
 */
public final class Release {
  private Release() {}

  /** Fails, and names the release, unless it is one that the host serves. */
  public static void check() {
    if (!is(7) && !is(8)) {
      throw new IllegalStateException(refusal());
    }
  }

  static boolean is(int major) {
    return version().filter(version -> version.startsWith(major + ".")).isPresent();
  }

  static String refusal() {
    return version()
            .map(version -> "the class path has Cucumber " + version)
            .orElse("the class path has no Cucumber")
        + ", and the host needs Cucumber 7 or 8";
  }

  private static Optional<String> version() {
    // Before release 5, the file was in another package.
    return versionIn("io.cucumber.core.version").or(() -> versionIn("cucumber.version"));
  }

  private static Optional<String> versionIn(String bundle) {
    try {
      return Optional.of(ResourceBundle.getBundle(bundle).getString("cucumber-jvm.version"));
    } catch (MissingResourceException e) {
      return Optional.empty();
    }
  }
}
