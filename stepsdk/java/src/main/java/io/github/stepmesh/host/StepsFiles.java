package io.github.stepmesh.host;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import stepmesh.step.v1.ManifestOuterClass.StepsFile;

/** Reads a team's .steps files as text. Only the coordinator parses them. */
public final class StepsFiles {
  public static final int MAX_MANIFEST_BYTES = 8 << 20;

  private static final String NOT_TEXT =
      "the file is neither UTF-8 nor UTF-16 with a byte-order mark; save it as UTF-8";

  private final Map<String, String> texts = new TreeMap<>();
  private int size;

  private StepsFiles() {}

  /** Returns the named files, and those below the named folders, in the order of their names. */
  public static List<StepsFile> read(List<String> paths) {
    StepsFiles files = new StepsFiles();
    for (String path : paths) {
      try {
        files.addAll(Path.of(path));
      } catch (IOException | UncheckedIOException e) {
        throw refusal(path, "it cannot be read: " + e);
      }
    }
    return files.texts.entrySet().stream()
        .map(file -> StepsFile.newBuilder().setFile(file.getKey()).setText(file.getValue()).build())
        .toList();
  }

  private void addAll(Path given) throws IOException {
    if (given.toString().isEmpty() || !Files.exists(given)) {
      throw refusal(given.toString(), "there is no such file");
    }
    List<Path> found = Files.isDirectory(given) ? below(given) : List.of(given);
    found = found.stream().filter(file -> file.toString().endsWith(".steps")).toList();
    if (found.isEmpty()) {
      throw refusal(given.toString(), "this is neither a .steps file nor a folder that has one");
    }
    for (Path file : found) {
      Path name = portableName(given).resolve(given.relativize(file)).normalize();
      add(name.toString().replace(File.separatorChar, '/'), file);
    }
  }

  /** Passes over hidden files, such as an editor's. */
  private static List<Path> below(Path folder) throws IOException {
    List<Path> found = new ArrayList<>();
    try (Stream<Path> entries = Files.list(folder)) {
      for (Path entry : entries.filter(e -> !e.getFileName().toString().startsWith(".")).toList()) {
        found.addAll(
            Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS) ? below(entry) : List.of(entry));
      }
    }
    return found;
  }

  /** Returns a name for a path that is the same on every machine. */
  private static Path portableName(Path given) {
    if (!given.isAbsolute()) {
      return given;
    }
    Path working = Path.of("").toAbsolutePath();
    Path path = given.normalize();
    return path.startsWith(working) ? working.relativize(path) : path.getFileName();
  }

  private void add(String name, Path file) throws IOException {
    byte[] data;
    try (InputStream in = Files.newInputStream(file)) {
      data = in.readNBytes(MAX_MANIFEST_BYTES + 1);
    }
    if (data.length > MAX_MANIFEST_BYTES) {
      throw refusal(name, "the file is larger than a manifest's limit of 8 MiB");
    }
    String text = decode(name, data);
    String earlier = texts.putIfAbsent(name, text);
    if (earlier == null) {
      size += text.length();
    } else if (!earlier.equals(text)) {
      throw refusal(name, "two different files have this name; rename one");
    }
    if (size > MAX_MANIFEST_BYTES) {
      throw refusal(name, "with it the files pass a manifest's limit of 8 MiB");
    }
  }

  private static String decode(String name, byte[] data) {
    // No UTF-8 starts with either byte of UTF-16's mark.
    boolean wide = data.length > 0 && (data[0] == (byte) 0xFE || data[0] == (byte) 0xFF);
    boolean marked = wide && data.length > 1 && (data[0] ^ data[1]) == 1;
    String text;
    try {
      text = (marked ? UTF_16 : UTF_8).newDecoder().decode(ByteBuffer.wrap(data)).toString();
    } catch (CharacterCodingException e) {
      throw refusal(name, NOT_TEXT);
    }
    if (text.indexOf(0) >= 0) {
      throw refusal(name, NOT_TEXT);
    }
    // A checkout's line ends depend on the machine, and a manifest must not.
    return text.replaceFirst("^\uFEFF", "").replaceAll("\r\r\n|\r\n|\r", "\n");
  }

  private static IllegalArgumentException refusal(String name, String reason) {
    return new IllegalArgumentException("--steps: " + name + ": " + reason);
  }
}
