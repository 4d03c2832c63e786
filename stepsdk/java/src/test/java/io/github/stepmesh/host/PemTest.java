package io.github.stepmesh.host;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.security.PublicKey;
import java.security.Signature;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PemTest {
  @TempDir Path dir;

  private void openssl(String args) throws Exception {
    Process process =
        new ProcessBuilder(("openssl " + args).split(" "))
            .directory(dir.toFile())
            .redirectErrorStream(true)
            .start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
  }

  @ParameterizedTest
  @CsvSource({
    "genrsa -traditional -out key 2048, SHA256withRSA",
    "ecparam -genkey -name prime256v1 -out key, SHA256withECDSA",
    "ecparam -genkey -name secp384r1 -out key, SHA256withECDSA",
    "genpkey -algorithm ed25519 -out key, Ed25519"
  })
  void aKeyOfAnyUsualFormatSignsForItsCertificate(String generate, String algorithm)
      throws Exception {
    openssl(generate);
    openssl("req -x509 -key key -subj /CN=test -out cert");
    PublicKey certified = Pem.certificates(dir.resolve("cert"))[0].getPublicKey();
    Signature signature = Signature.getInstance(algorithm);
    signature.initSign(Pem.privateKey(dir.resolve("key"), certified));
    signature.update(certified.getEncoded());
    byte[] signed = signature.sign();
    signature.initVerify(certified);
    signature.update(certified.getEncoded());
    assertThat(signature.verify(signed)).isTrue();
  }
}
