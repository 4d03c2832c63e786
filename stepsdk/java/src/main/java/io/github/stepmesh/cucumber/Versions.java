package io.github.stepmesh.cucumber;

import com.google.common.base.Throwables;
import io.cucumber.core.backend.Backend;
import io.cucumber.core.backend.CucumberInvocationTargetException;
import io.cucumber.core.backend.Glue;
import io.cucumber.core.options.RuntimeOptions;
import io.cucumber.cucumberexpressions.Argument;
import io.cucumber.cucumberexpressions.Expression;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** The calls that differ between the versions of Cucumber that are served. */
final class Versions {
  private Versions() {}

  static void loadGlue(Backend backend, Glue glue, RuntimeOptions options) {
    Method where =
        Arrays.stream(RuntimeOptions.class.getMethods())
            .filter(method -> method.getName().equals("getGlueDiscoveryRequest"))
            .findAny()
            .orElseGet(() -> method(RuntimeOptions.class, "getGlue"));
    call(
        method(Backend.class, "loadGlue", Glue.class, where.getReturnType()),
        backend,
        glue,
        call(where, options));
  }

  static Optional<List<Argument<?>>> match(Expression expression, String text, Type[] hints) {
    Object match =
        call(
            method(Expression.class, "match", String.class, Type[].class), expression, text, hints);
    Optional<?> found =
        match instanceof Optional<?> optional ? optional : Optional.ofNullable(match);
    return found.map(
        list -> ((List<?>) list).stream().<Argument<?>>map(Argument.class::cast).toList());
  }

  /** Returns what the team's code threw. Early releases of 7 do not give it as the cause. */
  static Throwable thrown(CucumberInvocationTargetException wrapper) {
    if (wrapper.getCause() != null) {
      return wrapper.getCause();
    }
    return (Throwable)
        call(method(wrapper.getClass(), "getInvocationTargetExceptionCause"), wrapper);
  }

  private static Method method(Class<?> owner, String name, Class<?>... parameters) {
    try {
      return owner.getMethod(name, parameters);
    } catch (NoSuchMethodException e) {
      throw new IllegalStateException(Release.refusal(), e);
    }
  }

  private static Object call(Method method, Object target, Object... arguments) {
    try {
      return method.invoke(target, arguments);
    } catch (ReflectiveOperationException e) {
      Throwables.throwIfUnchecked(Objects.requireNonNullElse(e.getCause(), e));
      throw new IllegalStateException(e);
    }
  }
}
