package io.github.stepmesh.host;

import com.google.common.primitives.Bytes;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Arrays;
import java.util.Base64;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the same certificate and key files as a Go service does. */
final class Pem {
  private static final Pattern KEY =
      Pattern.compile("-----BEGIN (RSA |EC )?PRIVATE KEY-----([A-Za-z0-9+/=\\s]+)-----END");
  private static final byte SEQUENCE = 0x30;
  private static final byte OCTET_STRING = 0x04;
  private static final byte[] VERSION_0 = {0x02, 0x01, 0x00};

  private Pem() {}

  static X509Certificate[] certificates(Path file) throws IOException, GeneralSecurityException {
    try (InputStream in = Files.newInputStream(file)) {
      X509Certificate[] all =
          CertificateFactory.getInstance("X.509")
              .generateCertificates(in)
              .toArray(new X509Certificate[0]);
      if (all.length == 0) {
        throw new GeneralSecurityException(file + " holds no PEM certificate");
      }
      return all;
    }
  }

  static PrivateKey privateKey(Path file, PublicKey certified)
      throws IOException, GeneralSecurityException {
    Matcher block = KEY.matcher(Files.readString(file));
    if (!block.find()) {
      throw new GeneralSecurityException(file + " holds no unencrypted PEM key");
    }
    byte[] key = Base64.getMimeDecoder().decode(block.group(2));
    if (block.group(1) != null) {
      // The JDK reads only PKCS #8, which is the older formats behind the name of their algorithm.
      key =
          element(
              SEQUENCE, Bytes.concat(VERSION_0, algorithm(certified), element(OCTET_STRING, key)));
    }
    return KeyFactory.getInstance(certified.getAlgorithm())
        .generatePrivate(new PKCS8EncodedKeySpec(key));
  }

  /**
   * Returns the first element inside the encoded key, which is short enough for a length of one
   * byte.
   */
  private static byte[] algorithm(PublicKey key) {
    byte[] info = key.getEncoded();
    int start = info[1] < 0 ? 2 + (info[1] & 0x7f) : 2;
    return Arrays.copyOfRange(info, start, start + 2 + info[start + 1]);
  }

  private static byte[] element(byte tag, byte[] content) {
    int n = content.length;
    byte[] length =
        n < 0x80
            ? new byte[] {(byte) n}
            : n < 0x100
                ? new byte[] {(byte) 0x81, (byte) n}
                : new byte[] {(byte) 0x82, (byte) (n >> 8), (byte) n};
    return Bytes.concat(new byte[] {tag}, length, content);
  }
}
