import type { Place } from "../base/errors.js";
import type { JsonObject } from "../base/values.js";
import type { Warning } from "../bench/results.js";
import type { ToolDefinition } from "../catalog/tool.js";
import type { View } from "../judges/judge.js";
import type { Message } from "../models/local/chat.js";
import type { SourceChoice } from "../sources/open.js";

export interface Case {
  id: string;
  group: string;
  prompt: string;
  /** Turns before the prompt. */
  messages: Message[];
  /** Exactly one of `expected` and `relevant` is present. */
  expected?: string[];
  relevant?: string[];
  arguments?: JsonObject;
  /** They replace the surface for this case. */
  tools?: ToolDefinition[];
  place: Place;
}

export interface SetEntry {
  name: string;
  /** For wording that lives in a server's source: a snapshot file, or `<git ref>:<path>`. */
  surface?: string;
  place?: Place;
}

export type RivalEntry = { place: Place } & (
  | { tool: ToolDefinition }
  | { source: SourceChoice; tools?: string[]; prefix: string }
);

/** How to read item ids out of the results of the tools that `tools` matches. */
export interface ItemRule {
  tools: string;
  path?: string;
  pattern?: RegExp;
}

export interface ModelEntry {
  reference: string;
  /** Where a relative `.gguf` path starts. */
  baseDir: string;
}

/** A suite file, checked and with its defaults filled in. */
export interface Suite {
  name: string;
  file: string;
  source: SourceChoice & { baseDir: string };
  tools?: string[];
  descriptions: string;
  /** The first is the baseline. */
  sets: SetEntry[];
  models: ModelEntry[];
  baseUrl?: string;
  view?: View;
  k: number[];
  orders: number;
  seed: number;
  metric: string;
  /** A share: 0.02 is 2 points. */
  margin: number;
  shortlist?: number;
  rivals: RivalEntry[];
  steps: number;
  /** How much of each result the model reads. */
  resultChars: number;
  temperature: number;
  allow: string[];
  items: ItemRule[];
  cases: Case[];
  warnings: Warning[];
  /** Where one of the suite's keys stands. */
  placeOf(key: string): Place;
}

/** Whether the model must write a call for this case, and so be shown schemas. */
export function writesCalls(testCase: Case): boolean {
  return testCase.relevant !== undefined || testCase.arguments !== undefined;
}
