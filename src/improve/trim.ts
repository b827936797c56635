// A shorter surface, in two steps: what schemas can lose for free, and then what a writer can take from the text.

import { UserError } from "../base/errors.js";
import { groupBy } from "../base/tally.js";
import type { JudgeForecast } from "../bench/forecast.js";
import type { LiveSet } from "../bench/plan.js";
import type { Run } from "../bench/results.js";
import { descriptionsIn } from "../catalog/readable.js";
import { dataBlock } from "../judges/sheets/sheet.js";
import { countTokens, surfaceTokens, toolTokens } from "../models/tokens.js";
import { CLEAR_SHIFT } from "../score/changes.js";
import { sum } from "../stats/sample.js";
import type { Suite } from "../suite/suite.js";
import { toJson } from "../text/escape.js";
import { counted, percent, whole } from "../text/format.js";
import { type Attempt, type Edits, INSTRUCTIONS, keptIn, refuse } from "./edits.js";
import { askForRewrite, type RewriteTask, shownTool } from "./rewrites.js";
import { compareTexts } from "./second-reader.js";
import {
  type Improvement,
  type ImproveOptions,
  type Outcome,
  type Scored,
  type Workbench,
  withWorkbench,
} from "./workbench.js";
import { inParts } from "./writer.js";

export const TRIMMING_SCHEMA = "tooltrial/trimming/v1";

const MAX_TOOL_CHARS = 100_000;
/** Each time that text is put back, an agent needs new sheets. */
const MOST_ROUNDS = 3;

export interface TrimOptions extends ImproveOptions {
  /** The share of the text's tokens that the writer is asked to take out. By default a half. */
  cut?: number;
  /** Told what compact schemas save, before anyone is asked anything. */
  onCompacted?(tokens: { before: number; compacted: number }): void;
}

export interface Cut {
  /** The tool's original name. */
  tools: string[];
  parameter?: string;
  /** The text that went, and what stands in its place. */
  text: string;
  now: string;
  /** How many that saves. */
  tokens: number;
}

export interface Trimming extends Improvement {
  schema: typeof TRIMMING_SCHEMA;
  target: number;
  /** Of the text that the judges can see, which the target is a share of. */
  text: { parameters: boolean; before: number; after: number };
  /** `compacted` is with compact schemas alone. */
  surfaceTokens: { before: number; compacted: number; after: number };
  cuts: Cut[];
  /** How many texts stay as they were, though the writer changed them. */
  spared: number;
}

const tokensOf = ({ surface }: LiveSet): Promise<number> =>
  surfaceTokens(surface.definitions(), surface.instructions());
const editsOf = (attempts: Attempt[]): Edits => ({ texts: keptIn(attempts), compactSchemas: true });

async function textTokens({ tools, instructions = "" }: LiveSet, withParameters: boolean): Promise<number> {
  const texts = tools.flatMap(({ definition: { description, inputSchema } }) =>
    descriptionsIn([{ description }, withParameters && inputSchema]),
  );
  return sum(await Promise.all([instructions, ...texts].map(countTokens)));
}

function tasksFor({ tools, seesParameters }: Workbench, target: number): RewriteTask[] {
  const entries = tools.map((tool) => ({ tool, shown: shownTool(tool, seesParameters) }));
  const huge = entries.find(({ shown }) => toJson(shown).length > MAX_TOOL_CHARS)?.tool.originalName;
  if (huge)
    throw new UserError(
      `${huge} has over ${whole(MAX_TOOL_CHARS)} characters, which is the most for one tool. Shorten it, or leave it out with "tools".`,
    );
  const rules = [
    `Aim to take out ${percent(target, 0)} of the text, and more where it is padding. Leave a text alone if it has nothing to spare.`,
    "Keep every rule, warning, side effect, precondition, format, unit, default and limit, in as few words as you like. A second reader compares the texts, and a tool that lost or gained one stays as it was.",
    "Keep what the tool is for and how it differs from the tools like it, in the same nouns and verbs, since hosts find tools by a search of their words.",
    "Take out what the name or the schema says already, what is said twice within a tool, background, and lists of what comes back. Each tool is read alone, so move nothing to another.",
    seesParameters &&
      'Of a schema, only the texts at its "paths" can change. Give "" for an optional parameter whose text adds nothing to its name and schema. A required one keeps some text.',
    "Write whole, plain words in the language of the present text, as its maintainer would ship them.",
  ];
  const keys = {
    description: "<its shorter description>",
    ...(seesParameters && { parameters: { "<one of its paths>": "<shorter text>" } }),
  };
  return inParts(entries, ({ shown }) => shown).map((part) => {
    const paragraphs = [
      "# Shorten an MCP server's tools",
      "An assistant pays for these texts with every request. Say the same in fewer tokens.",
      rules.flatMap((rule) => (rule ? `- ${rule}` : [])).join("\n"),
      dataBlock(
        "The tools",
        part.map(({ shown }) => shown),
      ),
    ];
    return { kind: "shorten", paragraphs, keys, tools: part.map(({ tool }) => tool) };
  });
}

/** By the whole tool, since a rule may move between its texts, and rewording a shared definition copies it. */
async function refuseLonger(bench: Workbench, attempts: Attempt[]): Promise<void> {
  const sizesIn = async ({ tools, instructions = "" }: LiveSet): Promise<Map<string, number>> => {
    const sizes = new Map([[INSTRUCTIONS, await countTokens(instructions)]]);
    for (const { originalName, definition } of tools) sizes.set(originalName, await toolTokens(definition));
    return sizes;
  };
  const [before, after] = [await sizesIn(bench.setWith(editsOf([]))), await sizesIn(bench.setWith(editsOf(attempts)))];
  for (const [tool, some] of groupBy(attempts, (each) => each.tool))
    if ((after.get(tool) ?? 0) >= (before.get(tool) ?? 0)) refuse(some, undefined, "It saves no token.");
}

/** A gain elsewhere excuses no loss, since it is mostly luck. */
function lossesIn(scored: Scored[]): { outcome: Outcome; message: string }[] {
  return scored.flatMap(({ model, cases }) =>
    cases.flatMap(({ before, after: outcome }) => {
      const message = `With the shorter text, ${model.name} loses ${toJson(outcome.case.prompt)}.`;
      return before.share - outcome.share >= CLEAR_SHIFT ? { outcome, message } : [];
    }),
  );
}

/** For each training case that is lost, puts back the text of its own tool, or else of those that took it, or else the instructions. */
async function putBack(bench: Workbench, attempts: Attempt[], judges: Workbench["judges"]): Promise<Scored[]> {
  for (let round = 1; ; round++) {
    const [scored, kept] = [await bench.score(editsOf(attempts), judges), keptIn(attempts)];
    for (const { outcome, message } of round < MOST_ROUNDS ? lossesIn(scored) : []) {
      const takers = outcome.faulty.flatMap(({ chosen, loaded }) => loaded ?? chosen);
      const suspects = [outcome.case.expected ?? [], takers, [INSTRUCTIONS]].map((tools) =>
        kept.filter(({ tool }) => tools.includes(tool)),
      );
      refuse(suspects.find((some) => some.length) ?? [], "loses-cases", message);
    }
    if (keptIn(attempts).length === kept.length) return scored;
  }
}

export function forecastTrimming(suite: Suite, options: TrimOptions): Promise<JudgeForecast[]> {
  return withWorkbench(suite, { ...options, dryRun: true }, async (bench) =>
    // The second reader is shown each text twice.
    bench.forecast(3 * tasksFor(bench, 1).length, 3 * (await tokensOf(bench.setWith(editsOf([]))))),
  );
}

export function trimSuite(suite: Suite, options: TrimOptions): Promise<{ result: Trimming; run?: Run }> {
  const { cut: target = 1 / 2 } = options;
  return withWorkbench(suite, options, async (bench) => {
    const { base, judges, seesParameters } = bench;
    const [tasks, compact] = [tasksFor(bench, target), bench.setWith(editsOf([]))];
    const sizes = { before: await tokensOf(base), compacted: await tokensOf(compact) };
    options.onCompacted?.(sizes);
    const { attempts } = await askForRewrite(bench, tasks);
    await refuseLonger(bench, attempts);
    await compareTexts(bench, attempts);
    // Searches cost nothing, so they have their say before an agent is asked.
    const searches = judges.filter((judge) => judge.searches);
    if (searches.length > 0 && searches.length < judges.length) await putBack(bench, attempts, searches);
    const scored = await putBack(bench, attempts, judges);
    bench.warnings.push(...lossesIn(scored).map(({ message }) => ({ code: "case-lost", message })));

    const trimmed = bench.setWith(editsOf(attempts));
    const text = {
      parameters: seesParameters,
      before: await textTokens(compact, seesParameters),
      after: await textTokens(trimmed, seesParameters),
    };
    const message = `Only ${percent(1 - text.after / text.before, 0)} of the text could go, and not ${percent(target, 0)}.`;
    if (options.cut && text.after > text.before * (1 - target)) bench.warnings.push({ code: "target-missed", message });
    const after = await tokensOf(trimmed);
    const notes = [`Made by "tooltrial trim", and checked on ${counted(bench.train.length, "training case")}.`];
    const { result, run } = await bench.finish(
      attempts,
      scored,
      after < sizes.before ? { ...editsOf(attempts), notes } : undefined,
    );
    const cuts: Cut[] = [];
    for (const { tool, parameter, was, text: now } of keptIn(attempts))
      cuts.push({
        tools: [tool],
        parameter,
        text: was,
        now,
        tokens: (await countTokens(was)) - (await countTokens(now)),
      });
    const found = { target, text, surfaceTokens: { ...sizes, after }, cuts, spared: attempts.length - cuts.length };
    return { result: { schema: TRIMMING_SCHEMA, ...result, ...found }, run };
  });
}
