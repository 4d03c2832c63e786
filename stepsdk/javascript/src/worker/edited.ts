// The coordinator knows the team's files by their text at start-up. This leaves out what it should of those that have changed since.

import path from "node:path";
import { withSlashes } from "../files.js";
import type { Scenario } from "../generated/stepmesh/step/v1/service_pb.js";
import { findFeatures, fingerprint, readFeature } from "./features.js";
import type { Project } from "./project.js";

type Place = "chosen" | "left out" | "foreign";

export class EditedFiles {
  readonly #project: Project;
  readonly #published: Set<string>;
  // For the files of the latest run, by fingerprint.
  readonly #places = new Map<string, Place>();
  #runId = "";

  constructor(project: Project, publishedFiles: string[]) {
    this.#project = project;
    this.#published = new Set(publishedFiles);
  }

  /** Returns why cucumber-js would not run a scenario that the coordinator could not know as the team's own. */
  async objection(scenario: Scenario): Promise<string | undefined> {
    const { configuration, source } = this.#project;
    const text = scenario.feature?.text;
    const chooses = configuration.tags || configuration.name.length > 0 || configuration.paths.length > 0;
    if (!chooses || !text || this.#published.has(fingerprint(text))) {
      return undefined;
    }
    const reason = this.#reason(scenario, await this.#placeOf(scenario, text));
    return reason && `${source} leaves it out, by ${reason}. Its file has changed since the host started`;
  }

  #reason({ name, tags }: Scenario, place: Place): string | undefined {
    const { configuration, cucumber } = this.#project;
    if (place !== "chosen") {
      return place === "left out" ? "its place" : undefined;
    }
    if (configuration.name.length > 0 && !configuration.name.some((wanted) => new RegExp(wanted).test(name))) {
      return "its name";
    }
    // A scenario with an unwanted tag comes here only if somebody has asked for that tag. One that lacks a tag always does.
    const expression = cucumber.parseTags(configuration.tags);
    return expression.evaluate(tags) || expression.evaluate([]) ? undefined : "its tags";
  }

  async #placeOf(scenario: Scenario, text: string): Promise<Place> {
    if (scenario.runId !== this.#runId) {
      this.#places.clear();
      this.#runId = scenario.runId;
    }
    const key = fingerprint(text);
    const place = this.#places.get(key) ?? (await this.#find(scenario, text));
    this.#places.set(key, place);
    return place;
  }

  async #find(scenario: Scenario, text: string): Promise<Place> {
    const { cucumber, configuration } = this.#project;
    const { chosen, leftOut } = await findFeatures(cucumber, configuration.paths);
    const files = [...chosen, ...leftOut];
    const key = fingerprint(text);
    const own =
      files.find((file) => fingerprint(readFeature(file)) === key) ??
      files.find((file) => this.#isVersionOf(file, scenario, text));
    if (!own) {
      return "foreign";
    }
    return chosen.includes(own) ? "chosen" : "left out";
  }

  /** The edit may be in another checkout than the host's. */
  #isVersionOf(file: string, { uri, feature }: Scenario, text: string): boolean {
    if (!withSlashes(file).endsWith(`/${uri}`) && !uri.endsWith(`/${withSlashes(path.relative(".", file))}`)) {
      return false;
    }
    const parse = (source: string) => this.#project.cucumber.parseFeature(source, uri, feature?.language || "en");
    const own = parse(readFeature(file));
    const names = new Set(parse(text).flatMap(({ pickle }) => pickle?.name ?? []));
    const sameFeature = own[0]?.gherkinDocument?.feature?.name === feature?.name;
    return sameFeature && own.some(({ pickle }) => pickle && names.has(pickle.name));
  }
}
