// From what the judges miss to one rewrite, which is tried as a whole.

import type { JsonObject } from "../base/values.js";
import type { JudgeForecast } from "../bench/forecast.js";
import type { Run, RunModel, Trial } from "../bench/results.js";
import { HOST_SEARCHES, isByName } from "../judges/host-search/search.js";
import { dataBlock } from "../judges/sheets/sheet.js";
import { countTokens, surfaceTokens } from "../models/tokens.js";
import { findNearCopies } from "../retrieval/near-copies.js";
import { reasonFor } from "../score/changes.js";
import { choiceIn } from "../score/choices.js";
import type { Suite } from "../suite/suite.js";
import { shorten } from "../text/escape.js";
import { counted, listed, whole } from "../text/format.js";
import { keptIn, refuse, TO_APPROVE } from "./edits.js";
import { askForRewrite, type Rewrite, type RewriteTask, shownTool } from "./rewrites.js";
import { compareTexts, type Misses, type RuleChange } from "./second-reader.js";
import { type Improvement, type ImproveOptions, type Outcome, type Workbench, withWorkbench } from "./workbench.js";

export const TUNING_SCHEMA = "tooltrial/tuning/v1";

/** A case is missed when at most this share of its trials is right, and it is mended or lost when its share moves by as much. */
const HALF = 0.5;
/** A text may have this many tokens, or as many as the surface's longest description. */
const USUAL_TOKENS = 100;
/** More examples add little, and would crowd the page. */
const MOST = { misses: 200, hits: 100, promptChars: 500, returned: 4 };

export interface TuneOptions extends ImproveOptions {
  /** For each text. */
  maxTokens?: number;
}

export interface Tuning extends Improvement {
  schema: typeof TUNING_SCHEMA;
  /** How many times a judge missed a training case. */
  misses: number;
  /** The rules that the kept texts drop, since they caused a miss. Only their owner can say whether they may go. */
  toApprove: RuleChange[];
  /** Where a name misleads, tools overlap or a label is doubtful, so that wording cannot help. */
  unmendable: Rewrite["unmendable"];
}

type Judged = Outcome & { model: RunModel };

/** A model that asks a host for another tool by name has read no description. */
const isPastWording = ({ faulty }: Outcome): boolean => faulty.every(({ query }) => query && isByName(query));

function toolsIn({ case: { expected = [] }, faulty }: Outcome): string[] {
  return [...expected, ...faulty.flatMap((trial) => [choiceIn(trial), ...(trial.forbiddenCalls ?? [])])];
}

function evidenceOf({ tools, test }: Workbench, judged: Judged[]): JsonObject[] {
  // A sheet holds test requests too, and its reader may quote one as a reason.
  const reasons = judged.map(({ faulty }) => reasonFor({ trials: faulty, chosen: "" }) ?? "");
  for (const { text } of findNearCopies(
    test.map(({ prompt }) => prompt),
    reasons,
  ))
    reasons[text] = "";
  const names = new Map(tools.map(({ originalName, definition }) => [originalName, definition.name]));
  const shown = (some: string[] | undefined): string[] | undefined => some?.map((name) => names.get(name) ?? name);
  return judged.map(({ model, case: { prompt, expected }, faulty, trials, share }, at) => {
    const { query, loaded, failedParameters, forbiddenCalls } = (faulty[0] ?? trials[0]) as Trial;
    const request = { judge: model.name, request: shorten(prompt, MOST.promptChars), right: shown(expected), query };
    if (share > HALF) return request;
    if (model.search) return { ...request, returnedFirst: shown(loaded?.slice(0, MOST.returned)) };
    const [chosen, why] = [shown([...new Set(faulty.map(choiceIn))]), reasons[at] || undefined];
    return { ...request, chosen, why, wrongArguments: failedParameters, forbidden: shown(forbiddenCalls) };
  });
}

function taskFor(bench: Workbench, misses: Misses, hits: Judged[], words: number): RewriteTask {
  const hosts = bench.judges.flatMap(
    ({ searches, traits }) => HOST_SEARCHES.get(searches?.host ?? traits.host ?? "") ?? [],
  );
  const readsHints = hosts.some(({ ownNames }) => ownNames);
  const isSearched = bench.judges.some(({ kind }) => kind === "host" || kind === "search");
  const rules = [
    "Find the cause of each miss, and mend that. A miss has two sides: the tool that lost a request, and the one that took it.",
    "Your rewrite is kept or dropped as a whole, and other requests then test it. So describe needs in general, never copy a request, and mend a cause in every tool that has it, missed or not.",
    isSearched &&
      "A search matches its query against each tool's name and text, and returns only the first few. Other queries will be for other tools too. Give each tool the plain words and synonyms for all its objects and actions. Do not give it those of another tool: they match even after a not.",
    "Claim only what the tools' texts, names and schemas bear out, or the server's code, if you can read it. Do not praise.",
    "Keep every rule, warning, side effect, format and limit. A second reader compares the texts, and a tool that lost one is not changed, unless that very sentence caused a miss.",
    'Where a name misleads, two tools truly overlap, or a request\'s "right" tool is arguable, wording cannot help. Say so under "cannot", and bend no text to it. {} is a good answer when nothing needs to change.',
    `Write in the language of the present text, and use at most ${words} words for a description.`,
  ];
  const paragraphs = [
    "# Reword an MCP server's tools",
    "An assistant finds and picks a tool by its name and text. It went wrong on the requests below.",
    rules.flatMap((rule) => (rule ? `- ${rule}` : [])).join("\n"),
    ...misses.blocks,
    dataBlock("Requests for these tools that go right, and must still", evidenceOf(bench, hits.slice(0, MOST.hits))),
    dataBlock(
      "The tools",
      bench.tools.map((tool) => shownTool(tool, bench.seesParameters && misses.tools.has(tool.originalName))),
    ),
  ];
  const keys = {
    description: "<its new description>",
    ...(bench.seesParameters && { parameters: { "<its name, or a dotted path>": "<new text>" } }),
    ...(readsHints && { searchHint: "<a few more words for the host's search to find it by>" }),
    why: "<the cause that this mends, in a sentence>",
    cannot: "<what wording cannot mend here, and what would>",
  };
  return { kind: "rewrite", paragraphs, keys, tools: bench.tools };
}

/** Has the misses mended, and leaves as kept the texts that a second reader lets pass. */
async function rewrite(
  bench: Workbench,
  judged: Judged[],
  missed: Judged[],
  { maxTokens }: TuneOptions,
): Promise<Rewrite & Pick<Tuning, "toApprove">> {
  const tools = new Set(missed.flatMap(toolsIn));
  const spread = missed.filter((_, at) => at % Math.ceil(missed.length / MOST.misses) === 0);
  const misses = { tools, blocks: [dataBlock("The misses", evidenceOf(bench, spread))] };
  const hits = judged.filter(
    ({ share, case: { expected } }) => share === 1 && expected?.some((name) => tools.has(name)),
  );
  const sizes = await Promise.all(bench.tools.map(({ definition }) => countTokens(definition.description ?? "")));
  const budget = maxTokens ?? sizes.reduce((most, size) => Math.max(most, size), USUAL_TOKENS);
  const written = await askForRewrite(bench, [taskFor(bench, misses, hits, Math.floor(budget * 0.6))]);
  async function refuseLong(): Promise<void> {
    for (const attempt of keptIn(written.attempts)) {
      const [tokens, before] = [await countTokens(attempt.text), await countTokens(attempt.was)];
      if (tokens > (maxTokens ?? Math.max(budget, before)))
        refuse([attempt], "token-budget", `It has ${whole(tokens)} tokens, and --max-tokens allows ${whole(budget)}.`);
    }
  }
  await refuseLong();
  const toApprove = await compareTexts(bench, written.attempts, misses);
  // A rule that was put back may pass a limit that the user set. The tool's other texts were read with this one, so they go too.
  const keptBefore = keptIn(written.attempts);
  if (maxTokens) await refuseLong();
  for (const { tool, reason } of keptBefore.filter(({ outcome }) => outcome !== "kept"))
    refuse(
      keptIn(keptBefore).filter((each) => each.tool === tool),
      "token-budget",
      reason,
    );
  return {
    ...written,
    toApprove: toApprove.filter(({ tool }) => keptIn(keptBefore).some((each) => each.tool === tool)),
  };
}

/** What `tuneSuite` would spend. The writer's task and the second reader's each hold about the whole surface. */
export function forecastTuning(suite: Suite, options: TuneOptions): Promise<JudgeForecast[]> {
  return withWorkbench(suite, { ...options, dryRun: true }, async (bench) =>
    bench.forecast(2, 2 * (await surfaceTokens(bench.base.surface.definitions(), bench.base.instructions))),
  );
}

/** Every answer is stored or cached, so a run that waited or was killed goes on by starting again. */
export function tuneSuite(suite: Suite, options: TuneOptions): Promise<{ result: Tuning; run?: Run }> {
  return withWorkbench(suite, options, async (bench) => {
    let scored = await bench.score();
    const judged = scored.flatMap(({ model, cases }) => cases.map(({ before }): Judged => ({ ...before, model })));
    const misses = judged.filter(({ share }) => share <= HALF);
    const byName = misses.filter(isPastWording).map(({ model, case: { expected = [] }, faulty }) => ({
      tool: expected[0] ?? "",
      reason: `Under ${model.name} the model asked for ${listed(faulty[0]?.loaded ?? []) || "another tool"} by name, before it read any description. Rename one of them.`,
    }));
    const mendable = misses.filter((each) => !isPastWording(each));
    const {
      attempts = [],
      unmendable = [],
      toApprove = [],
    } = mendable.length ? await rewrite(bench, judged, mendable, options) : {};

    const texts = keptIn(attempts).map((each) => {
      const dropped = toApprove.filter(({ tool }) => tool === each.tool).map(({ text }) => TO_APPROVE + text);
      return { ...each, notes: [...dropped, each.reason] };
    });
    if (texts.length) scored = await bench.score({ texts });
    const shifts = scored.flatMap(({ cases }) => cases.map(({ before, after }) => after.share - before.share));
    const mended = shifts.filter((shift) => shift >= HALF).length;
    const lost = shifts.filter((shift) => shift <= -HALF).length;
    if (mended <= lost)
      refuse(attempts, undefined, `As a whole, it mended ${counted(mended, "request")} and lost ${lost}.`);
    const notes = [
      `Made by "tooltrial tune". On ${counted(bench.train.length, "training case")}, it mended ${counted(mended, "request")} and lost ${lost}.`,
    ];
    const { result, run } = await bench.finish(attempts, scored, mended > lost ? { texts, notes } : undefined);
    const found = {
      misses: misses.length,
      toApprove: keptIn(attempts).length ? toApprove : [],
      unmendable: [...new Map([...unmendable, ...byName].map((each) => [each.tool + each.reason, each])).values()],
    };
    return { result: { schema: TUNING_SCHEMA, ...found, ...result }, run };
  });
}
