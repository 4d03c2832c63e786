package io.github.stepmesh.cucumber;

import io.cucumber.core.backend.JavaMethodReference;
import io.cucumber.core.backend.Located;
import io.cucumber.core.backend.StackTraceElementReference;
import io.github.stepmesh.Repeatable;
import io.github.stepmesh.execution.Stacks;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import stepmesh.step.v1.ManifestOuterClass.Location;

/**
 * Finds a definition in the team's source code. Cucumber knows a method's name, and not its line.
 */
final class Sources {
  private final Map<Class<?>, Lines> read = new HashMap<>();

  Location locate(Located definition) {
    if (definition.getSourceReference().orElse(null) instanceof StackTraceElementReference frame) {
      return Location.newBuilder()
          .setFile(Stacks.file(frame.className(), frame.fileName().orElse("")))
          .setLine(Math.max(0, frame.lineNumber()))
          .build();
    }
    return method(definition)
        .flatMap(this::locate)
        .orElseGet(() -> Location.newBuilder().setFile(definition.getLocation()).build());
  }

  private Optional<Location> locate(Method method) {
    Lines lines = read.computeIfAbsent(method.getDeclaringClass(), Lines::of);
    int line =
        lines.first.getOrDefault(
            method.getName() + org.objectweb.asm.Type.getMethodDescriptor(method), 0);
    return Optional.ofNullable(lines.file)
        .map(
            file ->
                Location.newBuilder()
                    .setFile(Stacks.file(method.getDeclaringClass().getName(), file))
                    .setLine(line)
                    .build());
  }

  String place(Located definition) {
    Location at = locate(definition);
    return at.getFile() + (at.getLine() == 0 ? "" : ":" + at.getLine());
  }

  static boolean isMarkedRepeatable(Located definition) {
    return method(definition)
        .filter(method -> method.isAnnotationPresent(Repeatable.class))
        .isPresent();
  }

  /** Says whether a definition is in this class, or in or below this package. */
  static boolean isIn(Located definition, String packageOrClass) {
    return (className(definition).replace('$', '.') + ".").startsWith(packageOrClass + ".")
        && !packageOrClass.isEmpty();
  }

  private static String className(Located definition) {
    Object reference = definition.getSourceReference().orElse(null);
    if (reference instanceof JavaMethodReference method) {
      return method.className();
    }
    return reference instanceof StackTraceElementReference frame ? frame.className() : "";
  }

  static Optional<Method> method(Located definition) {
    if (!(definition.getSourceReference().orElse(null) instanceof JavaMethodReference reference)) {
      return Optional.empty();
    }
    try {
      return Arrays.stream(
              Class.forName(reference.className(), false, Sources.class.getClassLoader())
                  .getDeclaredMethods())
          .filter(method -> method.getName().equals(reference.methodName()))
          .filter(
              method ->
                  Arrays.stream(method.getParameterTypes())
                      .map(Class::getName)
                      .toList()
                      .equals(reference.methodParameterTypes()))
          .findFirst();
    } catch (ClassNotFoundException e) {
      return Optional.empty();
    }
  }

  /** A class's source file, and the first line of code in each of its methods. */
  private static final class Lines extends ClassVisitor {
    private final Map<String, Integer> first = new HashMap<>();
    private String file;

    private Lines() {
      super(Opcodes.ASM9);
    }

    static Lines of(Class<?> type) {
      Lines lines = new Lines();
      try (InputStream in =
          type.getResourceAsStream("/" + type.getName().replace('.', '/') + ".class")) {
        new ClassReader(in).accept(lines, ClassReader.SKIP_FRAMES);
        return lines;
      } catch (IOException | IllegalArgumentException e) {
        // A class that is generated, or newer than ASM, keeps the location that Cucumber gives it.
        return new Lines();
      }
    }

    @Override
    public void visitSource(String source, String debug) {
      file = source;
    }

    @Override
    public MethodVisitor visitMethod(
        int access, String name, String descriptor, String signature, String[] exceptions) {
      return new MethodVisitor(api) {
        @Override
        public void visitLineNumber(int line, Label start) {
          first.merge(name + descriptor, line, Math::min);
        }
      };
    }
  }
}
