package io.github.stepmesh.cucumber;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import io.cucumber.core.feature.FeatureWithLines;
import io.cucumber.core.resource.ClasspathScanner;
import io.cucumber.core.resource.Resource;
import io.cucumber.core.resource.ResourceScanner;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds the team's own classes and feature files. */
final class TeamFiles {
  private static final ClassLoader LOADER = TeamFiles.class.getClassLoader();
  private static final Path SOURCES = Path.of("src/test/resources");

  private TeamFiles() {}

  /**
   * Returns the classes in the class path's folders, and those of the glue. None is initialized.
   */
  static List<Class<?>> classes(List<String> glue) {
    List<Class<?>> classes = new ArrayList<>();
    for (Path folder : folders()) {
      try (Stream<Path> files = Files.walk(folder)) {
        files
            .map(folder::relativize)
            .forEach(file -> load(file.toString()).ifPresent(classes::add));
      } catch (IOException e) {
        throw new UncheckedIOException("reading " + folder, e);
      }
    }
    ClasspathScanner scanner = new ClasspathScanner(() -> LOADER);
    glue.forEach(name -> classes.addAll(scanner.scanForClassesInPackage(name)));
    return classes.stream().distinct().toList();
  }

  private static Optional<Class<?>> load(String file) {
    if (!file.endsWith(".class")) {
      return Optional.empty();
    }
    String name = file.substring(0, file.lastIndexOf('.')).replace(File.separatorChar, '.');
    try {
      return Optional.of(LOADER.loadClass(name));
    } catch (ClassNotFoundException | LinkageError e) {
      // A class that cannot be loaded runs nothing.
      return Optional.empty();
    }
  }

  private static List<Path> folders() {
    return LOADER
        .resources("")
        .filter(url -> url.getProtocol().equals("file"))
        .map(url -> Path.of(URI.create(url.toString())))
        .toList();
  }

  /**
   * Returns the hash of each feature file under these paths and in the class path's folders. The
   * files in src/test/resources count too, as people run those, and the build's copies may be old.
   */
  static List<String> featureHashes(List<String> paths) {
    Stream<String> named = paths.stream().flatMap(path -> featureHashesUnder(path).stream());
    Stream<String> around =
        Stream.concat(folders().stream(), Stream.of(SOURCES)).flatMap(path -> scan(path.toUri()));
    return Stream.concat(named, around).distinct().sorted().toList();
  }

  /** Takes a path as Cucumber does. One on the class path also stands for its source. */
  static List<String> featureHashesUnder(String path) {
    if (path.startsWith("@")) {
      return List.of();
    }
    URI uri = FeatureWithLines.parse(path).uri();
    if (!uri.getScheme().equals("classpath")) {
      return scan(uri).toList();
    }
    Path source = Path.of(SOURCES.toString(), uri.getSchemeSpecificPart());
    return Stream.concat(scan(uri), scan(source.toUri())).toList();
  }

  private static Stream<String> scan(URI uri) {
    if (uri.getScheme().equals("file") && !Files.exists(Path.of(uri))) {
      return Stream.empty();
    }
    ResourceScanner<String> scanner =
        new ResourceScanner<>(
            () -> LOADER, file -> file.toString().endsWith(".feature"), TeamFiles::hash);
    return scanner.scanForResourcesUri(uri).stream();
  }

  /** Returns what the manifest knows a feature's text by. */
  static String hashOf(String text) {
    String plain = text.replaceFirst("^\uFEFF", "").replace("\r", "");
    return Hashing.sha256().hashString(plain, UTF_8).toString();
  }

  private static Optional<String> hash(Resource file) {
    try (InputStream in = file.getInputStream()) {
      return Optional.of(hashOf(new String(in.readAllBytes(), UTF_8)));
    } catch (IOException e) {
      throw new UncheckedIOException("reading " + file.getUri(), e);
    }
  }
}
