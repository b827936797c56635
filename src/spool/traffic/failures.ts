// Why calls failed: errors that differ only in their values are one group.

import { maskSecrets, rememberSecretArguments } from "../../base/secrets.js";
import { compareText, type JsonObject } from "../../base/values.js";
import { shorten } from "../../text/escape.js";

const MOST = { groups: 1000, chars: 300, values: 50 };
/** How validators name a parameter: in a path, after "at", in quotes, and on a line of its own. */
const NAMINGS = [
  /"path":\s*\[\s*"([\w-]+)"/g,
  /\bat ([\w-]+)/g,
  /["'`]([\w-]+)[\w.]*["'`](?!:)/g,
  /^([\w-]+)[\w.]*$/gm,
];
/** Ids, times and counts, which differ from call to call. A status of HTTP or a code of JSON-RPC does not. */
const SERIAL =
  /(?<![\w-])(?:(?=[\w:.-]{0,40}\d)[\da-f][\da-fTZ:.-]{5,}|[A-Za-z]{1,8}[_-](?=[A-Za-z]{0,20}\d)\w{3,}|(?![45]\d\d\b)\d+(?:ms|s)?)(?!\w)/g;

export interface Failure {
  tool: string;
  /** With the call's own values, and any id, as "…". */
  message: string;
  /** The parameter that the error names, or whose value it quotes. */
  parameter?: string;
  calls: number;
  /** The first of them, with secrets masked. */
  example: { arguments: string; error: string };
}

export interface FailedCall {
  tool: string;
  error: string;
  args: JsonObject;
  /** As JSON, which may have been cut. */
  argumentsText: string;
  /** Those of the tool's schema, where that is known. */
  parameters?: readonly string[];
}

const asWord = (text: string): RegExp => new RegExp(`(?<![\\w-])${text.replace(/\W/g, "\\$&")}(?![\\w-])`, "g");

/** Its memory is bounded: past the most groups, each tool has one more for the rest. */
export class Failures {
  readonly #groups = new Map<string, Failure>();

  add({ tool, error: given, args, argumentsText, parameters = [] }: FailedCall): void {
    const forget = rememberSecretArguments(args, new Set());
    const error = maskSecrets(given, 2 * MOST.chars);
    forget();
    const names = new Set([...parameters, ...Object.keys(args)]);
    const quoted = Object.entries(args)
      .slice(0, MOST.values)
      .flatMap(([name, value]) => {
        const isTelling =
          typeof value === "number" || (typeof value === "string" && value.length > 2 && !names.has(value));
        return isTelling && error.includes(`${value}`) && asWord(`${value}`).test(error)
          ? { name, value: `${value}` }
          : [];
      });
    const named = (pattern: RegExp): string[] =>
      [...error.matchAll(pattern)].flatMap(([, name = ""]) => (names.has(name) ? name : []));
    const [parameter] = [...NAMINGS.flatMap(named), ...quoted.map(({ name }) => name), ...named(/([\w-]+)/g)];
    const general = quoted.reduce((text, { value }) => text.replace(asWord(value), "…"), error).replace(SERIAL, "…");
    const own = {
      tool,
      message: shorten(general.replace(/\s+/g, " ").trim(), MOST.chars) || "(no message)",
      parameter,
    };
    const isFull = this.#groups.size >= MOST.groups && !this.#groups.has(JSON.stringify(own));
    const kind = isFull ? { tool, message: "(other errors)" } : own;
    const key = JSON.stringify(kind);
    const example = (): Failure["example"] => ({
      arguments: shorten(maskSecrets(argumentsText, MOST.chars + 1), MOST.chars),
      error: shorten(error, MOST.chars),
    });
    const group = this.#groups.get(key) ?? { ...kind, calls: 0, example: example() };
    group.calls++;
    this.#groups.set(key, group);
  }

  /** The commonest first. */
  ranked(): Failure[] {
    return [...this.#groups.values()].sort((a, b) => b.calls - a.calls || compareText(a.tool, b.tool));
  }
}
