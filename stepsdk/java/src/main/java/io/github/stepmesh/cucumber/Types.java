package io.github.stepmesh.cucumber;

import io.cucumber.core.backend.DefaultDataTableEntryTransformerDefinition;
import io.cucumber.core.backend.Located;
import io.cucumber.core.backend.ParameterInfo;
import io.cucumber.core.backend.StepDefinition;
import io.cucumber.core.stepexpression.StepTypeRegistry;
import io.cucumber.cucumberexpressions.Argument;
import io.cucumber.cucumberexpressions.Expression;
import io.cucumber.cucumberexpressions.ExpressionFactory;
import io.cucumber.datatable.DataTable;
import io.cucumber.datatable.DataTableTypeRegistryTableConverter;
import io.cucumber.datatable.TableEntryByTypeTransformer;
import io.cucumber.docstring.DocString;
import io.cucumber.docstring.DocStringTypeRegistryDocStringConverter;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import stepmesh.step.v1.Service;

/** Turns a step into the arguments of its method, with the team's own types and transformers. */
final class Types {
  private final StepTypeRegistry registry;

  Types(Definitions definitions, Locale locale) {
    registry = new StepTypeRegistry(locale);
    definitions.parameterTypes.forEach(d -> registry.defineParameterType(d.parameterType()));
    definitions.tableTypes.forEach(d -> registry.defineDataTableType(d.dataTableType()));
    definitions.docStringTypes.forEach(d -> registry.defineDocStringType(d.docStringType()));
    single(definitions.parameterTransformers)
        .ifPresent(d -> registry.setDefaultParameterTransformer(d.parameterByTypeTransformer()));
    single(definitions.cellTransformers)
        .ifPresent(
            d -> registry.setDefaultDataTableCellTransformer(d.tableCellByTypeTransformer()));
    single(definitions.entryTransformers)
        .ifPresent(d -> registry.setDefaultDataTableEntryTransformer(entryTransformer(d)));
  }

  private static <T extends Located> Optional<T> single(List<T> defaults) {
    if (defaults.size() > 1) {
      throw new IllegalArgumentException(
          "there may be only one default transformer of a kind: "
              + defaults.stream().map(Located::getLocation).toList());
    }
    return defaults.stream().findAny();
  }

  private static TableEntryByTypeTransformer entryTransformer(
      DefaultDataTableEntryTransformerDefinition definition) {
    TableEntryByTypeTransformer own = definition.tableEntryByTypeTransformer();
    return definition.headersToProperties()
        ? (entry, type, cells) -> own.transform(withPropertyNames(entry), type, cells)
        : own;
  }

  private static Map<String, String> withPropertyNames(Map<String, String> entry) {
    Map<String, String> renamed = new LinkedHashMap<>();
    entry.forEach((header, cell) -> renamed.put(propertyName(header), cell));
    if (renamed.size() < entry.size()) {
      throw new IllegalArgumentException(
          "two of the headers " + entry.keySet() + " name the same property");
    }
    return renamed;
  }

  private static String propertyName(String header) {
    StringBuilder name = new StringBuilder();
    for (String word : header.strip().split("\\s+")) {
      name.append(
              name.isEmpty()
                  ? Character.toLowerCase(word.charAt(0))
                  : Character.toTitleCase(word.charAt(0)))
          .append(word.substring(1));
    }
    return name.toString();
  }

  Expression expression(StepDefinition definition) {
    return new ExpressionFactory(registry.parameterTypeRegistry())
        .createExpression(definition.getPattern());
  }

  Object[] arguments(StepDefinition definition, Service.Step step) {
    List<ParameterInfo> parameters = definition.parameterInfos();
    int given =
        step.getArgumentsCount() + (step.hasTable() ? 1 : 0) + (step.hasDocString() ? 1 : 0);
    if (given != parameters.size()) {
      throw new IllegalArgumentException(
          "%s takes %s arguments, and the step has %s"
              .formatted(definition.getLocation(), parameters.size(), given));
    }
    List<Object> arguments = new ArrayList<>();
    List<Argument<?>> matched = match(definition, step);
    for (int i = 0; i < matched.size(); i++) {
      arguments.add(value(matched.get(i), step.getArguments(i)));
    }
    List<ParameterInfo> trailing = new ArrayList<>(parameters.subList(arguments.size(), given));
    boolean textFirst =
        step.hasDocString()
            && (!step.hasTable()
                || isText(trailing.get(0))
                || trailing.get(1).getType() == DataTable.class);
    if (textFirst) {
      arguments.add(docString(step.getDocString(), trailing.remove(0)));
    }
    if (step.hasTable()) {
      arguments.add(table(step.getTable(), trailing.remove(0)));
    }
    trailing.forEach(parameter -> arguments.add(docString(step.getDocString(), parameter)));
    return arguments.toArray();
  }

  /** The coordinator sends these with a decimal point, which a locale could take for a group. */
  private static Object value(Argument<?> matched, Service.Argument sent) {
    String text = sent.getGroup().getValue();
    return switch (sent.getParameterType()) {
      case "float" -> Float.valueOf(text);
      case "double" -> Double.valueOf(text);
      case "bigdecimal" -> new BigDecimal(text);
      default -> matched.getValue();
    };
  }

  private static boolean isText(ParameterInfo parameter) {
    return parameter.getType() == String.class || parameter.getType() == DocString.class;
  }

  /**
   * Cucumber converts only what it has matched itself, and that must be what the coordinator
   * recorded.
   */
  private List<Argument<?>> match(StepDefinition definition, Service.Step step) {
    Type[] hints =
        definition.parameterInfos().stream().map(ParameterInfo::getType).toArray(Type[]::new);
    List<String> sent =
        step.getArgumentsList().stream()
            .map(Service.Argument::getGroup)
            .map(group -> group.hasValue() ? group.getValue() : null)
            .toList();
    return Versions.match(expression(definition), step.getText(), hints)
        .filter(
            own ->
                own.stream().map(argument -> argument.getGroup().getValue()).toList().equals(sent))
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "the step was not run: Cucumber does not split its text into the arguments %s under `%s`"
                        .formatted(sent, definition.getPattern())));
  }

  private Object table(Service.Table sent, ParameterInfo parameter) {
    List<List<String>> cells =
        sent.getRowsList().stream()
            .map(
                row ->
                    row.getCellsList().stream().map(cell -> cell.isEmpty() ? null : cell).toList())
            .toList();
    DataTable table =
        DataTable.create(
            cells, new DataTableTypeRegistryTableConverter(registry.dataTableTypeRegistry()));
    return table.convert(target(parameter, DataTable.class), parameter.isTransposed());
  }

  private Object docString(Service.DocString sent, ParameterInfo parameter) {
    String mediaType = sent.getMediaType().isEmpty() ? null : sent.getMediaType();
    return DocString.create(
            sent.getContent(),
            mediaType,
            new DocStringTypeRegistryDocStringConverter(registry.docStringTypeRegistry()))
        .convert(target(parameter, DocString.class));
  }

  private static Type target(ParameterInfo parameter, Type forObject) {
    Type type = parameter.getTypeResolver().resolve();
    return type == Object.class ? forObject : type;
  }
}
