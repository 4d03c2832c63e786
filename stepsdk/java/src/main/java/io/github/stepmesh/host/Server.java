package io.github.stepmesh.host;

import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Listens, says where, and drains. */
public final class Server {
  private static final int MAX_MESSAGE = 64 << 20;

  private Server() {}

  /** Serves the team until it is asked to stop and has drained. */
  public static void serve(Team team, Settings settings, CountDownLatch stop)
      throws IOException, InterruptedException {
    StepService service = new StepService(team, settings);
    NettyServerBuilder builder =
        NettyServerBuilder.forAddress(settings.listen())
            .addService(service)
            .maxInboundMessageSize(MAX_MESSAGE)
            .permitKeepAliveTime(5, TimeUnit.SECONDS)
            .permitKeepAliveWithoutCalls(true);
    settings.tls().map(Tls::new).ifPresent(builder::sslContext);
    io.grpc.Server server = builder.build().start();
    try {
      String address = advertised(settings, server.getPort());
      if (!settings.addressFile().isEmpty()) {
        Files.writeString(Path.of(settings.addressFile()), address + "\n");
      }
      System.err.printf(
          "serving %s steps of team %s at %s%n",
          team.manifest().getPatternsCount(), team.manifest().getTeam(), address);
      stop.await();
      service.drain();
    } finally {
      // The last replies get a moment to leave.
      server.shutdown().awaitTermination(1, TimeUnit.SECONDS);
      server.shutdownNow();
    }
    team.close();
  }

  /**
   * Leaves the host empty on every interface. Consul then gives out the address of its own node.
   */
  private static String advertised(Settings settings, int port) {
    InetAddress host = settings.listen().getAddress();
    String own =
        HostAndPort.fromParts(
                host.isAnyLocalAddress() ? "" : InetAddresses.toAddrString(host), port)
            .toString();
    return (settings.tls().isPresent() ? "tls://" : "")
        + (settings.advertise().isEmpty() ? own : settings.advertise());
  }
}
