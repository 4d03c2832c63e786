// Writes a JavaScript regular expression in the coordinator's dialect, with the same meaning.
// The dialects look alike and are not, so this starts from the parsed tree, and refuses what it does not know.

import { type AST, parseRegExpLiteral, visitRegExpAST } from "@eslint-community/regexpp";

// The coordinator's \s knows only ASCII.
const spaces = String.raw`\s\v\p{Z}\x{feff}`;
const anything = "(?s:.)";

/** Throws if the expression cannot be carried over exactly. */
export function translate(regex: RegExp): string {
  const { pattern, flags } = parseRegExpLiteral(regex);
  const modes = (flags.ignoreCase ? "i" : "") + (flags.multiline ? "m" : "") + (flags.dotAll ? "s" : "");
  const written = alternatives(pattern);
  return (modes && `(?${modes})`) + (flags.sticky ? String.raw`\A(?:${written})` : written);
}

/** Counts the outermost capture groups. */
export function countArguments(regex: RegExp): number {
  let count = 0;
  let end = 0;
  visitRegExpAST(parseRegExpLiteral(regex), {
    onCapturingGroupEnter(group) {
      if (group.start >= end) {
        count++;
        end = group.end;
      }
    },
  });
  return count;
}

function alternatives(node: { alternatives: AST.Alternative[] }): string {
  return node.alternatives.map(({ elements }) => joinPairs(elements).map(element).join("")).join("|");
}

function element(node: AST.Element): string {
  switch (node.type) {
    case "Character":
      return character(node.value, String.raw`\.+*?()|[]{}^$`);
    case "CharacterSet":
      return node.kind === "any" ? "." : set(node);
    case "CharacterClass":
      return characterClass(node);
    case "CapturingGroup":
      return `(${/^\w+$/.test(node.name ?? "") ? `?P<${node.name}>` : ""}${alternatives(node)})`;
    case "Group":
      return `(?${node.modifiers?.raw ?? ""}:${alternatives(node)})`;
    case "Quantifier":
      return element(node.element) + node.raw.slice(node.element.raw.length);
    case "Assertion":
      return "alternatives" in node ? `${/^\(\?<?[=!]/.exec(node.raw)}${alternatives(node)})` : node.raw;
    case "Backreference":
      return `(?:${node.raw})`;
    default:
      throw unknown(node);
  }
}

/** Without the flag u, JavaScript reads a character such as an emoji as two. */
function joinPairs(elements: AST.Element[]): AST.Element[] {
  const joined: AST.Element[] = [];
  for (const node of elements) {
    const last = joined.at(-1);
    if (
      last?.type === "Character" &&
      node.type === "Character" &&
      last.value >> 10 === 0x36 &&
      node.value >> 10 === 0x37
    ) {
      last.value = String.fromCharCode(last.value, node.value).codePointAt(0) as number;
    } else {
      joined.push(node);
    }
  }
  return joined;
}

function set(node: AST.EscapeCharacterSet | AST.UnicodePropertyCharacterSet): string {
  if (node.kind === "space") {
    return `[${node.negate ? "^" : ""}${spaces}]`;
  }
  if (node.kind !== "property") {
    return node.raw;
  }
  const name = node.value ?? node.key;
  const isCategory = ["General_Category", "gc"].includes(node.key) && /^[CLMNPSZ][a-z]?$/.test(name) && name !== "Cn";
  // A name of four letters is, but for a few, a script's abbreviation, which the coordinator does not know.
  const isScript = ["Script", "sc"].includes(node.key) && (name.length !== 4 || name === "Thai");
  if (!isCategory && !isScript) {
    throw unknown(node);
  }
  return `\\${node.negate ? "P" : "p"}{${name}}`;
}

function characterClass({ elements, negate }: AST.CharacterClass): string {
  const isNotSpace = (node: AST.Node): boolean => node.raw === String.raw`\S`;
  const members = elements.flatMap((node) => (isNotSpace(node) ? [] : member(node))).join("");
  if (!elements.some(isNotSpace)) {
    if (!members) {
      return negate ? anything : String.raw`[^\x00-\x{10ffff}]`;
    }
    return `[${negate ? "^" : ""}${members}]`;
  }
  // A class cannot hold the complement of another.
  if (!members) {
    return `[${negate ? "" : "^"}${spaces}]`;
  }
  return negate ? `(?:(?![${members}])[${spaces}])` : `(?:[^${spaces}]|[${members}])`;
}

function member(node: AST.CharacterClassElement): string {
  switch (node.type) {
    case "Character":
      return character(node.value, String.raw`\[]^-:`);
    case "CharacterClassRange":
      return `${member(node.min)}-${member(node.max)}`;
    case "CharacterSet":
      return node.kind === "space" ? spaces : set(node);
    default:
      throw unknown(node);
  }
}

function character(code: number, special: string): string {
  if (code >= 0xd800 && code <= 0xdfff) {
    throw new Error("it has half of a character; add the flag u");
  }
  const text = String.fromCodePoint(code);
  if (text !== " " && /[\p{C}\p{Z}]/u.test(text)) {
    return `\\x{${code.toString(16)}}`;
  }
  return special.includes(text) ? `\\${text}` : text;
}

function unknown(node: AST.Node): Error {
  return new Error(`it has ${node.raw}, for which the coordinator has no equal`);
}
