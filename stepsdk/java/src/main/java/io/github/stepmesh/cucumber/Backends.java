package io.github.stepmesh.cucumber;

import io.cucumber.core.backend.Backend;
import io.cucumber.core.backend.ObjectFactory;
import io.cucumber.core.options.RuntimeOptions;
import io.cucumber.core.runtime.BackendServiceLoader;
import io.cucumber.core.runtime.ObjectFactoryServiceLoader;
import io.cucumber.core.runtime.SingletonObjectFactorySupplier;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * An object factory, with the backends and definitions that are bound to it. It serves one scenario
 * at a time, as it does on a thread of Cucumber's runner.
 */
final class Backends {
  /** The backends that register everything while they load, and nothing for each scenario. */
  private static final Set<String> STATIC =
      Set.of(
          "io.cucumber.java",
          "io.cucumber.spring",
          "io.cucumber.picocontainer",
          "io.cucumber.guice");

  final Definitions definitions = new Definitions();
  private final ObjectFactory factory;
  private final List<Backend> backends;

  Backends(RuntimeOptions options) {
    Supplier<ClassLoader> loader = Backends.class::getClassLoader;
    SingletonObjectFactorySupplier factories =
        new SingletonObjectFactorySupplier(new ObjectFactoryServiceLoader(loader, options));
    factory = factories.get();
    backends = List.copyOf(new BackendServiceLoader(loader, factories).get());
    backends.forEach(backend -> Versions.loadGlue(backend, definitions, options));
  }

  /**
   * Reads all definitions. It makes the team's objects only if a backend needs those to have any.
   */
  <T> T survey(Function<Definitions, T> reader) {
    if (backends.stream()
        .allMatch(backend -> STATIC.contains(backend.getClass().getPackageName()))) {
      return reader.apply(definitions);
    }
    buildWorld();
    try {
      return reader.apply(definitions);
    } finally {
      disposeWorld();
    }
  }

  void buildWorld() {
    factory.start();
    backends.forEach(Backend::buildWorld);
  }

  void disposeWorld() {
    definitions.dropScenarioScoped();
    backends.forEach(Backend::disposeWorld);
    factory.stop();
  }
}
