package io.github.stepmesh.host;

import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;

/**
 * Takes over SIGTERM and SIGINT. A shutdown hook would not do: the JVM runs all hooks at once, so
 * Spring's would close its context under the steps that are still running.
 */
public final class Signals {
  private Signals() {}

  /** Returns a latch that the first signal opens. A second one ends the process at once. */
  public static CountDownLatch stopRequests() throws ReflectiveOperationException {
    CountDownLatch stop = new CountDownLatch(1);
    Consumer<Object> onSignal =
        signal -> {
          if (stop.getCount() == 0) {
            Runtime.getRuntime().halt(1);
          }
          stop.countDown();
        };
    // The JDK exports sun.misc.Signal for this use, but naming it gives a warning that cannot be
    // suppressed.
    Class<?> signal = Class.forName("sun.misc.Signal");
    Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
    Object handler =
        MethodHandleProxies.asInterfaceInstance(
            handlerType,
            MethodHandles.publicLookup()
                .findVirtual(
                    Consumer.class, "accept", MethodType.methodType(void.class, Object.class))
                .bindTo(onSignal));
    for (String name : List.of("TERM", "INT")) {
      signal
          .getMethod("handle", signal, handlerType)
          .invoke(null, signal.getConstructor(String.class).newInstance(name), handler);
    }
    return stop;
  }
}
