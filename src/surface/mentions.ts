// The words of a description that may name a tool or a parameter.

import type { ToolDefinition } from "../catalog/tool.js";

const NAME = /(?<![\w.-])\w+(?:[.-]\w+)*/g;
/** The end of a name that only begins a family of them, as in `issue_*` and `issue_<verb>`. */
const GLOB = /^(_|\w[.-])[*<{]/;
const QUOTE = "[`'\"]";
/** "use", "call the `a_b` or": what leads up to a tool's name. */
const LEAD_IN = new RegExp(
  `\\b(?:use|call|prefer|try)(?: the)? (?:${QUOTE}?[\\w.-]+_[\\w.-]+${QUOTE}?(?:,? (?:or|and)|,) )*${QUOTE}?$`,
  "i",
);
const CALLED_A_TOOL = new RegExp(`^${QUOTE}? tool\\b`);
const CALLED_A_PARAMETER = new RegExp(`^${QUOTE}?(?: (?:parameter|argument|param)\\b|=)`);

export interface Mention {
  name: string;
  isQuoted: boolean;
  isRecommended: boolean;
  isCalledATool: boolean;
  isCalledAParameter: boolean;
}

export function mentionsIn(text: string): Mention[] {
  const flat = text.replace(/\s+/g, " ");
  return [...flat.matchAll(NAME)].flatMap(({ 0: name, index }) => {
    const [before, after] = [flat.slice(Math.max(0, index - 120), index), flat.slice(index + name.length).slice(0, 12)];
    if (GLOB.test(name.slice(-1) + after)) return [];
    return {
      name,
      isQuoted: /[`'"]$/.test(before) && /^[`'"]/.test(after),
      isRecommended: name.includes("_") && LEAD_IN.test(before),
      isCalledATool: CALLED_A_TOOL.test(after),
      isCalledAParameter: CALLED_A_PARAMETER.test(after),
    };
  });
}

/** The parameters, fields and enum values of `tools`, which look like tool names and are recommended as they are. */
export function schemaWords(tools: ToolDefinition[]): Set<string> {
  const found = new Set<string>();
  JSON.stringify(
    tools.map((tool) => [tool.inputSchema, tool.outputSchema]),
    (key, value: unknown) => {
      found.add(key);
      if (typeof value === "string") found.add(value);
      return value;
    },
  );
  return found;
}
