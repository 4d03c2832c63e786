package io.github.stepmesh.host;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import stepmesh.step.v1.ManifestOuterClass.StepsFile;

class StepsFilesTest {
  private static final String TEXT = "Step: Zoë pays\n  Given a\n";

  @TempDir Path dir;

  private List<StepsFile> read(byte[] data) throws Exception {
    return StepsFiles.read(List.of(Files.write(dir.resolve("a.steps"), data).toString()));
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void aFileFromWindowsIsTheSameText(String encoding) throws Exception {
    byte[] saved = ("\uFEFF" + TEXT.replace("\n", "\r\n")).getBytes(Charset.forName(encoding));
    assertThat(read(saved))
        .containsExactly(StepsFile.newBuilder().setFile("a.steps").setText(TEXT).build());
  }

  @Test
  void whatCannotBePublishedIsRefusedByName() {
    for (byte[] data : List.of(TEXT.getBytes(ISO_8859_1), "Step: a".getBytes(UTF_16LE))) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> read(data))
          .withMessageContainingAll("a.steps", "save it as UTF-8");
    }
    assertThatIllegalArgumentException()
        .isThrownBy(() -> read(new byte[StepsFiles.MAX_MANIFEST_BYTES + 1]))
        .withMessageContainingAll("a.steps", "8 MiB");
  }

  @Test
  void aFolderGivesEachOfItsFilesOnce() throws Exception {
    Path folder = Files.createDirectories(dir.resolve("parts/more")).getParent();
    for (String name : List.of("z.steps", "more/b.steps", "._z.steps", "notes.txt")) {
      Files.writeString(folder.resolve(name), TEXT);
    }
    assertThat(StepsFiles.read(List.of(folder.toString(), folder + "/")))
        .extracting(StepsFile::getFile)
        .containsExactly("parts/more/b.steps", "parts/z.steps");
  }
}
