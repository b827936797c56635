import { unmarkedJson } from "../../surface/long-numbers.js";
import { shorten } from "../../text/escape.js";
import { listed } from "../../text/format.js";

/**
 * What a difference does to the values that a schema allows. `changed` is both ways at once, or cannot be judged.
 * Whether it breaks anyone depends on who supplies the values, which is not known at this level.
 */
export type Effect = "narrowed" | "widened" | "changed" | "neutral" | "wording";

export interface Difference {
  effect: Effect;
  /** Steps from the schema that was compared, such as `.labels` and `[]`. */
  path: string;
  message: string;
  text?: { before: string; after: string };
}

export function difference(effect: Effect, message: string): Difference {
  return { effect, path: "", message };
}

export function below(step: string, differences: Difference[]): Difference[] {
  return differences.map((each) => ({ ...each, path: step + each.path }));
}

export function verbFor(before: unknown, after: unknown): "added" | "removed" | "changed" {
  return before === undefined ? "added" : after === undefined ? "removed" : "changed";
}

export function reworded(what: string, before: string, after: string): Difference[] {
  if (before === after) return [];
  const message = `${what} ${verbFor(before || undefined, after || undefined)}`;
  return [{ ...difference("wording", message), text: { before, after } }];
}

export function cannotJudge(what: string): Difference {
  return difference("changed", `${what}, and the effect cannot be judged`);
}

/** A value for a message, cut when it is long. */
export function show(value: unknown): string {
  return shorten(unmarkedJson(value) ?? "none", 80);
}

export function namesInEither(before: Iterable<string>, after: Iterable<string>): string[] {
  return [...new Set([...before, ...after])].sort();
}

export function transition(keyword: string, before: string | undefined, after: string | undefined): string {
  const verb = verbFor(before, after);
  return verb === "changed" ? `${keyword} changed from ${before} to ${after}` : `${keyword} ${before ?? after} ${verb}`;
}

export function showAll(jsons: Iterable<string>): string | undefined {
  const shown = [...jsons].map((json) => show(JSON.parse(json)));
  return listed(shown, 8) || undefined;
}
