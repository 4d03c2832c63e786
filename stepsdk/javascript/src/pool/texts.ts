// The texts of features, which a coordinator may send only once in a run.

import type { Feature } from "../generated/stepmesh/step/v1/service_pb.js";

const maxCharacters = 128 << 20;

export class FeatureTexts {
  // By hash, in the order of their last use.
  readonly #texts = new Map<string, string>();
  #characters = 0;

  /** Keeps the feature's text, or fills it in. */
  complete(feature: Feature): void {
    feature.text ||= this.#texts.get(feature.textHash) ?? "";
    this.#drop(feature.textHash);
    this.#texts.set(feature.textHash, feature.text);
    this.#characters += feature.text.length;
    while (this.#characters > maxCharacters) {
      this.#drop(this.#texts.keys().next().value as string);
    }
  }

  #drop(hash: string): void {
    this.#characters -= this.#texts.get(hash)?.length ?? 0;
    this.#texts.delete(hash);
  }
}
