// Reads a model line by line: its own sections, and then the Gherkin of its outline.
import { cut, Dialect } from "./gherkin.js";

const section = /^(?:(Categories|Results|Constraints|Values|Tests)\s*:(?=\s*(?:#.*)?$)|(Model|Strength)\s*:)/i;
const outline = /^(?:Scenario(?: Outline| Template)?|Background)\s*:/;
const words = /\b(?:if|then|else|and|or|not|is one of|is|in|like)\b|"[^"]*"/gi;

export class ModelDialect extends Dialect {
  /** @param {Dialect} english @param {boolean} pict */
  constructor(english, pict) {
    super(english.keywords);
    this.fixed = true;
    this.pict = pict;
    this.under = "";
  }

  /** @param {string[]} lines @param {any[]} [reviews] */
  read(lines, reviews) {
    this.under = "";
    return super.read(lines, reviews);
  }

  /** @param {string} text @param {any} [review] @returns {any} */
  readLine(text, review) {
    const [keyword, name, opening] = (!this.pict && text.match(section)) || [];
    if (name || (opening && !this.under)) {
      this.under = name?.toLowerCase() ?? "";
      return { kind: "section", keyword: name && keyword, pieces: [["heading", keyword], ["title", text.slice(keyword?.length)]] };
    }
    if (outline.test(text)) this.under = "outline";
    const gherkin = super.readLine(text, review);
    if (this.under === "outline" || ["marker", "comment", "tags", "row", "empty"].includes(gherkin.kind)) return gherkin;
    const sentence = this.under === "constraints" || (this.pict && !/^[^["]*:/.test(text));
    const pieces = sentence ? cut(text, words, (part) => (part[0] === '"' ? "value" : "keyword")) : cut(text, /^[^:,[]+:|\(S\)/g, (part) => (part === "(S)" ? "tag" : "value"));
    return { kind: `model ${sentence}`, pieces };
  }
}
