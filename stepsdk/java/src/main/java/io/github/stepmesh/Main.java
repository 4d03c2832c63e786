package io.github.stepmesh;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.util.JsonFormat;
import io.github.stepmesh.cucumber.CucumberTeam;
import io.github.stepmesh.cucumber.Release;
import io.github.stepmesh.cucumber.TeamOptions;
import io.github.stepmesh.execution.Tracing;
import io.github.stepmesh.host.Server;
import io.github.stepmesh.host.Settings;
import io.github.stepmesh.host.Signals;
import io.github.stepmesh.host.Team;
import java.io.PrintStream;
import java.util.List;
import java.util.Objects;

/** Serves the Cucumber glue on the class path as a team, until SIGTERM or Ctrl-C. */
public final class Main {
  private Main() {}

  /**
   * Exits with 0 once it has drained, 1 if serving or the clean-up fails, and 2 for wrong usage.
   */
  public static void main(String[] args) {
    System.exit(run(args));
  }

  private static int run(String[] args) {
    if (List.of(args).contains("--help")) {
      System.out.print(TeamOptions.USAGE);
      return 0;
    }
    try {
      Release.check();
      Tracing.check();
    } catch (IllegalStateException e) {
      System.err.println("cannot serve a team: " + e.getMessage());
      return 1;
    }
    TeamOptions options;
    try {
      options = TeamOptions.parse(args);
    } catch (IllegalArgumentException e) {
      System.err.print(e.getMessage() + "\n\n" + TeamOptions.USAGE);
      return 2;
    }
    try {
      serve(options);
      return 0;
    } catch (Exception | LinkageError e) {
      System.err.println(
          "cannot serve team "
              + options.team()
              + ": "
              + Objects.toString(e.getMessage(), e.toString()));
      for (Throwable cause = e.getCause(); cause != null; cause = cause.getCause()) {
        System.err.println("caused by " + cause);
      }
      return 1;
    }
  }

  private static void serve(TeamOptions options) throws Exception {
    PrintStream out = System.out;
    if (options.printManifest()) {
      // What the glue prints while it loads must not end up in the manifest.
      System.setOut(System.err);
    }
    boolean oneRun = "1".equals(System.getenv("STEPMESH_ONE_RUN"));
    Team team =
        new CucumberTeam(options, oneRun, warning -> System.err.println("warning: " + warning));
    if (options.printManifest()) {
      out.writeBytes((JsonFormat.printer().print(team.manifest()) + "\n").getBytes(UTF_8));
      out.flush();
      return;
    }
    Server.serve(team, Settings.from(System.getenv()), Signals.stopRequests());
  }
}
