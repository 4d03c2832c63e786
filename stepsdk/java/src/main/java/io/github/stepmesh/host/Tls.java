package io.github.stepmesh.host;

import io.grpc.netty.shaded.io.grpc.netty.GrpcSslContexts;
import io.grpc.netty.shaded.io.netty.buffer.ByteBufAllocator;
import io.grpc.netty.shaded.io.netty.handler.ssl.ClientAuth;
import io.grpc.netty.shaded.io.netty.handler.ssl.SslContext;
import io.grpc.netty.shaded.io.netty.handler.ssl.SslContextBuilder;
import io.grpc.netty.shaded.io.netty.handler.ssl.SslProvider;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.cert.X509Certificate;
import java.util.List;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLSessionContext;

/**
 * TLS 1.3 that demands a caller's certificate. It reads its files at each handshake, and so picks
 * up renewed ones.
 */
final class Tls extends SslContext {
  private final Settings.TlsFiles files;
  private final SslContext first;

  Tls(Settings.TlsFiles files) {
    this.files = files;
    first = load();
  }

  private SslContext load() {
    try {
      X509Certificate[] chain = Pem.certificates(files.cert());
      return GrpcSslContexts.configure(
              SslContextBuilder.forServer(
                  Pem.privateKey(files.key(), chain[0].getPublicKey()), chain),
              SslProvider.JDK)
          .trustManager(Pem.certificates(files.clientCa()))
          .clientAuth(ClientAuth.REQUIRE)
          .protocols("TLSv1.3")
          .build();
    } catch (IOException | GeneralSecurityException e) {
      throw new IllegalArgumentException("reading the STEPMESH_TLS_ files: " + e, e);
    }
  }

  @Override
  public SSLEngine newEngine(ByteBufAllocator allocator) {
    return load().newEngine(allocator);
  }

  @Override
  public SSLEngine newEngine(ByteBufAllocator allocator, String host, int port) {
    return load().newEngine(allocator, host, port);
  }

  @Override
  public boolean isClient() {
    return false;
  }

  @Override
  public List<String> cipherSuites() {
    return first.cipherSuites();
  }

  @Override
  public SSLSessionContext sessionContext() {
    return first.sessionContext();
  }

  @Override
  @SuppressWarnings("deprecation") // Netty has deprecated the type, and still demands the method.
  public io.grpc.netty.shaded.io.netty.handler.ssl.ApplicationProtocolNegotiator
      applicationProtocolNegotiator() {
    return first.applicationProtocolNegotiator();
  }
}
