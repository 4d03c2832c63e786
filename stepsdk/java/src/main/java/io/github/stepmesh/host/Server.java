package io.github.stepmesh.host;

import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import com.google.common.util.concurrent.Uninterruptibles;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Listens, says where, and drains. */
public final class Server {
  private static final int MAX_MESSAGE = 64 << 20;

  private Server() {}

  /** Serves the team until it is asked to stop and has drained. The process must then exit. */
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
      shutDown(server, service, settings.drain());
    }
    team.close();
  }

  /**
   * A coordinator takes a closed port to mean that no handler runs behind it, and gives their locks
   * away. So while one does, only the end of the process closes the port.
   */
  private static void shutDown(io.grpc.Server server, StepService service, Duration patience)
      throws InterruptedException {
    if (service.isRunningAny()) {
      System.err.println(
          "warning: a handler that overran its timeout is still running, and ends with the process");
      haltAfter(patience);
      return;
    }
    // The last replies get a moment to leave.
    server.shutdown().awaitTermination(1, TimeUnit.SECONDS);
    server.shutdownNow();
  }

  /** The handler may hold something that an AfterAll hook or a shutdown hook waits for. */
  private static void haltAfter(Duration patience) {
    Thread deadline =
        new Thread(
            () -> {
              Uninterruptibles.sleepUninterruptibly(patience);
              System.err.println("warning: the team's clean-up did not end within STEPMESH_DRAIN");
              Runtime.getRuntime().halt(1);
            },
            "clean-up-deadline");
    deadline.setDaemon(true);
    deadline.start();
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
