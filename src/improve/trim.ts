// A shorter set: the emptiest text goes first, and the training cases can only spare a piece.

import { UserError } from "../base/errors.js";
import type { Case } from "../bench/cases.js";
import type { JudgeForecast } from "../bench/forecast.js";
import type { Run } from "../bench/results.js";
import { NONE_TOOL } from "../judges/judge.js";
import { countTokens, surfaceTokens } from "../models/tokens.js";
import type { CaseChoice } from "../score/choices.js";
import { sum } from "../stats/sample.js";
import type { Suite } from "../suite/suite.js";
import { locateParameter } from "../surface/find-parameter.js";
import { counted, percent } from "../text/format.js";
import { nextCuts, type Passage, type Piece, passagesOf, piecesGone, textLeft } from "./cuts.js";
import type { Edits, ToolEdit } from "./new-set.js";
import {
  casesLost,
  type Improvement,
  type ImproveOptions,
  NUDGED,
  type Scored,
  type Workbench,
  withWorkbench,
} from "./workbench.js";

export const TRIMMING_SCHEMA = "tooltrial/trimming/v1";

const MAX_PIECES = 20_000;

export interface TrimOptions extends ImproveOptions {
  /** The share of the text's tokens to take out. By default a third. */
  cut?: number;
}

export interface Cut {
  /** Original names. There are several for a parameter that they share. */
  tools: string[];
  parameter?: string;
  text: string;
  /** In one tool. */
  tokens: number;
  /** How many of the surface's texts held it. */
  copies: number;
  /** True when it reads like an instruction, whose loss no cheap judge would notice. */
  instruction: boolean;
}

export interface Trimming extends Improvement {
  schema: typeof TRIMMING_SCHEMA;
  target: number;
  /** Of the text that the judge can see, which the target is a share of. */
  text: { parameters: boolean; before: number; after: number };
  surfaceTokens: { before: number; after: number };
  cuts: Cut[];
  /** How many pieces stayed because a training case needs them. */
  spared: number;
}

async function readPassages({ tools, view, base: { surface } }: Workbench): Promise<Passage[]> {
  function canShare(parameter: string, count: number): boolean {
    const holders = tools.filter(({ definition }) =>
      locateParameter(structuredClone(definition.inputSchema), parameter),
    );
    const isWorded = [...surface.set.tools.values()].some(
      ({ parameters }) => parameters.get(parameter)?.description !== undefined,
    );
    // Shared wording would also reach the tools that a filter hides here.
    return holders.length === count && !isWorded && surface.catalog.tools().length === tools.length;
  }
  const passages = await passagesOf(tools, view === "full", canShare);
  const count = sum(passages.map(({ pieces }) => pieces.length));
  if (count <= MAX_PIECES) return passages;
  throw new UserError(
    `These tools have ${counted(count, "sentence")}, and the most is ${MAX_PIECES}. Offer fewer with "tools".`,
  );
}

function editsOf(passages: Passage[], cut: ReadonlySet<Piece>): Edits {
  const edits = { tools: new Map<string, ToolEdit>(), shared: new Map<string, string>(), notes: [] as string[] };
  for (const passage of passages) {
    const {
      tools: [tool = ""],
      parameter,
      shared,
    } = passage;
    const notes = piecesGone(passage, cut).map(({ text }) => `Cut${parameter ? ` from "${parameter}"` : ""}: ${text}`);
    if (notes.length === 0) continue;
    const text = textLeft(passage, cut);
    if (shared && parameter) {
      edits.shared.set(parameter, text);
      edits.notes.push(...notes);
      continue;
    }
    const edit = edits.tools.get(tool) ?? { notes: [] };
    if (parameter) edit.parameters = (edit.parameters ?? new Map()).set(parameter, text);
    else edit.description = text;
    edit.notes.push(...notes);
    edits.tools.set(tool, edit);
  }
  return edits;
}

async function tokensLeft(passages: Passage[], cut: ReadonlySet<Piece>): Promise<number> {
  return sum(
    await Promise.all(passages.map(async (each) => each.tools.length * (await countTokens(textLeft(each, cut))))),
  );
}

/** The cases that all cuts so far have made less likely, and the latest had a part in. */
function casesWeakened(start: Scored, before: Scored, after: Scored): CaseChoice[] {
  const fall = (from: Scored, id: string, to: number): number => (from.cases.get(id)?.probability ?? 0) - to;
  return [...after.cases].flatMap(([id, now]) =>
    fall(start, id, now.probability) > NUDGED && fall(before, id, now.probability) > NUDGED / 5 ? now : [],
  );
}

/** Any cut may tip a close case of another tool. To spare text for that would keep empty sentences and cut full ones. */
function isOwedTo(
  tools: Set<string>,
  { expected = [], forbidden = [] }: Pick<Case, "expected" | "forbidden">,
  chosen: string,
): boolean {
  const isUnwanted = expected.includes(NONE_TOOL.name) || forbidden.includes(chosen);
  return expected.some((name) => tools.has(name)) || (isUnwanted && tools.has(chosen));
}

/** In runs of all training cases. A piece is halved a few times, and each time its own tool's cases are run twice. */
function likelyRuns(passages: Passage[]): number {
  const pieces = sum(passages.map((each) => each.pieces.length));
  const tools = new Set(passages.flatMap((each) => each.tools)).size;
  return 1 + Math.ceil((pieces * Math.log2(1 + pieces)) / tools);
}

export function forecastTrimming(suite: Suite, options: TrimOptions): Promise<JudgeForecast[]> {
  return withWorkbench(suite, { ...options, dryRun: true }, async (bench) =>
    bench.forecast(likelyRuns(await readPassages(bench))),
  );
}

export function trimSuite(suite: Suite, options: TrimOptions): Promise<{ result: Trimming; run?: Run }> {
  const { cut: target = 1 / 3, onStep } = options;
  return withWorkbench(suite, options, async (bench) => {
    const passages = await readPassages(bench);
    await bench.begin(likelyRuns(passages));
    const [cut, spared] = [new Set<Piece>(), new Set<Piece>()];
    const start = await bench.score({ tools: new Map() });
    const toolsOf = new Map(passages.flatMap(({ pieces, tools }) => pieces.map((piece) => [piece, tools] as const)));

    async function areNeeded(pieces: Piece[]): Promise<boolean> {
      const tools = new Set(pieces.flatMap((piece) => toolsOf.get(piece) ?? []));
      const concerned = bench.train.filter((each) => [...tools].some((chosen) => isOwedTo(tools, each, chosen)));
      if (concerned.length === 0) return false;
      const kept = await bench.score(editsOf(passages, cut), concerned);
      const tried = await bench.score(editsOf(passages, new Set([...cut, ...pieces])), concerned);
      const harmed = [...casesLost(kept, tried), ...casesWeakened(start, kept, tried)];
      return harmed.some((each) => isOwedTo(tools, each.case, each.chosen));
    }

    /** Cuts all of these that no training case needs. A gain elsewhere excuses no loss, since it is mostly luck. */
    async function tryCutting(pieces: Piece[]): Promise<void> {
      onStep?.("Trimming", `${counted(cut.size, "sentence")} cut, and ${spared.size} spared`);
      if (!(await areNeeded(pieces))) for (const piece of pieces) cut.add(piece);
      else if (pieces.length === 1) spared.add(pieces[0] as Piece);
      else
        for (const half of [pieces.slice(0, pieces.length >> 1), pieces.slice(pieces.length >> 1)])
          await tryCutting(half);
    }

    const before = await tokensLeft(passages, cut);
    let after = before;
    while (after > before * (1 - target)) {
      const pieces = nextCuts(passages, cut, spared, after - before * (1 - target));
      if (pieces.length === 0) {
        const message = `Only ${percent(1 - after / before, 0)} of the text could go, and not ${percent(target, 0)}. The rest is first sentences, warnings, side effects, and what training cases need.`;
        bench.warnings.push({ code: "target-missed", message });
        break;
      }
      await tryCutting(pieces);
      after = await tokensLeft(passages, cut);
    }

    const edits = editsOf(passages, cut);
    const notes = [
      `Made by "tooltrial trim", and checked on ${counted(bench.train.length, "training case")}.`,
      ...(edits.notes ?? []),
    ];
    const { result, run } = await bench.finish({ ...edits, notes }, start, await bench.score(edits));
    const [whole, trimmed] = await Promise.all(
      [bench.base.surface, bench.surfaceWith(edits)].map((each) =>
        surfaceTokens(each.definitions(), each.instructions()),
      ),
    );
    const cuts = passages.flatMap((passage) =>
      piecesGone(passage, cut).map(({ text, tokens, copies, isInstruction }): Cut => {
        return { tools: passage.tools, parameter: passage.parameter, text, tokens, copies, instruction: isInstruction };
      }),
    );
    const sizes = {
      text: { parameters: bench.view === "full", before, after },
      surfaceTokens: { before: whole ?? 0, after: trimmed ?? 0 },
    };
    return { result: { schema: TRIMMING_SCHEMA, ...result, target, ...sizes, cuts, spared: spared.size }, run };
  });
}
