package io.github.stepmesh.cucumber;

import io.cucumber.core.backend.DataTableTypeDefinition;
import io.cucumber.core.backend.DefaultDataTableCellTransformerDefinition;
import io.cucumber.core.backend.DefaultDataTableEntryTransformerDefinition;
import io.cucumber.core.backend.DefaultParameterTransformerDefinition;
import io.cucumber.core.backend.DocStringTypeDefinition;
import io.cucumber.core.backend.Glue;
import io.cucumber.core.backend.HookDefinition;
import io.cucumber.core.backend.ParameterTypeDefinition;
import io.cucumber.core.backend.ScenarioScoped;
import io.cucumber.core.backend.StaticHookDefinition;
import io.cucumber.core.backend.StepDefinition;
import java.util.ArrayList;
import java.util.List;

/** All that the backends register, in their order. */
final class Definitions implements Glue {
  private final List<List<?>> lists = new ArrayList<>();

  final List<StaticHookDefinition> beforeAll = list();
  final List<StaticHookDefinition> afterAll = list();
  final List<StepDefinition> steps = list();
  final List<HookDefinition> before = list();
  final List<HookDefinition> after = list();
  final List<HookDefinition> beforeStep = list();
  final List<HookDefinition> afterStep = list();
  final List<ParameterTypeDefinition> parameterTypes = list();
  final List<DataTableTypeDefinition> tableTypes = list();
  final List<DocStringTypeDefinition> docStringTypes = list();
  final List<DefaultParameterTransformerDefinition> parameterTransformers = list();
  final List<DefaultDataTableEntryTransformerDefinition> entryTransformers = list();
  final List<DefaultDataTableCellTransformerDefinition> cellTransformers = list();

  private <T> List<T> list() {
    List<T> list = new ArrayList<>();
    lists.add(list);
    return list;
  }

  /** Drops what belongs to one scenario, as the lambdas of cucumber-java8 do. */
  @SuppressWarnings("deprecation") // It is deprecated with cucumber-java8, which teams still use.
  void dropScenarioScoped() {
    for (List<?> list : lists) {
      list.stream()
          .filter(ScenarioScoped.class::isInstance)
          .forEach(definition -> ((ScenarioScoped) definition).dispose());
      list.removeIf(ScenarioScoped.class::isInstance);
    }
  }

  @Override
  public void addBeforeAllHook(StaticHookDefinition definition) {
    beforeAll.add(definition);
  }

  @Override
  public void addAfterAllHook(StaticHookDefinition definition) {
    afterAll.add(definition);
  }

  @Override
  public void addStepDefinition(StepDefinition definition) {
    steps.add(definition);
  }

  @Override
  public void addBeforeHook(HookDefinition definition) {
    before.add(definition);
  }

  @Override
  public void addAfterHook(HookDefinition definition) {
    after.add(definition);
  }

  @Override
  public void addBeforeStepHook(HookDefinition definition) {
    beforeStep.add(definition);
  }

  @Override
  public void addAfterStepHook(HookDefinition definition) {
    afterStep.add(definition);
  }

  @Override
  public void addParameterType(ParameterTypeDefinition definition) {
    parameterTypes.add(definition);
  }

  @Override
  public void addDataTableType(DataTableTypeDefinition definition) {
    tableTypes.add(definition);
  }

  @Override
  public void addDocStringType(DocStringTypeDefinition definition) {
    docStringTypes.add(definition);
  }

  @Override
  public void addDefaultParameterTransformer(DefaultParameterTransformerDefinition definition) {
    parameterTransformers.add(definition);
  }

  @Override
  public void addDefaultDataTableEntryTransformer(
      DefaultDataTableEntryTransformerDefinition definition) {
    entryTransformers.add(definition);
  }

  @Override
  public void addDefaultDataTableCellTransformer(
      DefaultDataTableCellTransformerDefinition definition) {
    cellTransformers.add(definition);
  }
}
