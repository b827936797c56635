// Cases from real use. What went smoothly is taken as it was observed, and what went wrong is labelled first.

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Tally, tally } from "../base/tally.js";
import { plainPrompt } from "../bench/split.js";
import { readableTool } from "../catalog/readable.js";
import { ignoreInGit, writeAtomic } from "../files/atomic.js";
import { readText } from "../files/text.js";
import { NONE_TOOL } from "../judges/judge.js";
import { AnswersMissing, type Waiting } from "../judges/sheets/waiting.js";
import { appendCases, type NewCase } from "../suite/append-cases.js";
import { withOpenSuite } from "../suite/run-suite.js";
import type { Suite } from "../suite/suite.js";
import { plainName } from "../text/escape.js";
import { type Candidate, type LeftOut, OBSERVED, type Pile, sorterFor } from "../usage/piles.js";
import { bySpelling, isServerNamed, type Reading, readTranscripts, splitName } from "../usage/transcripts.js";
import { caseFileOf, DRAFTING_SCHEMA, type Drafting, type DraftOptions, uncoveredIn } from "./draft-cases.js";
import { type Label, labelTask, readLabels, shownCandidate } from "./labelling.js";
import { answerAll, inParts, openWriter, readAnswer, type Task } from "./writer.js";

const MOST_QUERIES = 5;

export interface ObserveOptions extends DraftOptions {
  from: string[];
  /** The server's name in the transcripts. By default it is the suite's, or any server most of whose tools are the suite's. */
  server?: string;
  /** Told before prompts are written to the file. */
  onAdding?(cases: number, file: string): void;
}

/** What `cases --from --json` prints. While troubled requests wait for labels, it is a waiting object with these fields too. */
export interface Observing extends Drafting {
  read: Reading;
  /** The names that were taken for the suite's server, and the others that were seen. */
  servers: { taken: string[]; others: string[] };
  /** How many requests were not added, by the reason. No prompt is given, since they are private. */
  leftOut: Partial<Record<LeftOut, number>>;
  /** How many wait for a label. */
  troubled: number;
  waiting?: Waiting;
}

/** A search counts for the case if it found its tool, or found none of the tools that the turn went on to use. */
function queriesFor(
  { searches, before, server, tool = "" }: Candidate,
  expected: string[],
  serverName: string,
): string[] {
  const own = searches.filter(
    ({ found }) =>
      found.some((name) => expected.includes(name)) || !found.some((name) => [...before, tool].includes(name)),
  );
  // A request by name holds the name that the server was registered under, and a benchmark has the suite's.
  const respell = (prefix: string): string =>
    splitName(`${prefix}x`).server === server ? `mcp__${plainName(serverName)}__` : prefix;
  return [...new Set(own.map(({ query }) => query.replace(/mcp__.+?__/g, respell)))].slice(0, MOST_QUERIES);
}

function toCase(candidate: Candidate, label: Label, serverName: string, by?: string): NewCase {
  const { id, prompt, host, trouble, earlier } = candidate;
  const queries = label.expected.includes(NONE_TOOL.name) ? [] : queriesFor(candidate, label.expected, serverName);
  return {
    id,
    group: id,
    prompt,
    expected: label.expected,
    arguments: label.arguments,
    before: label.before.length ? label.before : undefined,
    messages: label.needsEarlier ? earlier : undefined,
    "search-query": queries.length ? queries : undefined,
    notes: `${OBSERVED} in ${host}${by ? ` (${trouble.join(", ")}), and model-labelled by ${by}` : ""}`,
  };
}

/** By name, or by its tools. One tool in common may be chance, so it counts only when no other server could be meant. */
function oursAmong(
  seen: [string, Pile][],
  spellings: ReadonlyMap<string, string>,
  name: string,
  mayGuess: boolean,
): [string, Pile][] {
  const shared = ({ tools }: Pile): number => [...tools].filter((tool) => spellings.has(tool)).length;
  const alike = seen.filter(([, pile]) => mayGuess && shared(pile) * 2 > pile.tools.size);
  const sure = seen.filter((each) => isServerNamed(each[0], name) || (alike.includes(each) && shared(each[1]) > 1));
  return sure.length === 0 && alike.length === 1 ? alike : sure;
}

export function observeCases(suite: Suite, options: ObserveOptions): Promise<Observing> {
  const [file, scratch] = [caseFileOf(suite), join(suite.sheets, "labels")];
  return withOpenSuite(suite, options, async (opened) => {
    const offered = new Set(opened.sets.flatMap((set) => set.tools.map(({ originalName }) => originalName)));
    const tools = (opened.sets[0]?.surface.catalog.tools() ?? [])
      .filter(({ name }) => offered.has(name))
      .map(readableTool);
    // Transcripts grow between two runs, so a label is found by its request, whichever page it was asked on.
    const answers = (existsSync(scratch) ? readdirSync(scratch) : []).filter((name) => /^label-\w+\.json$/.test(name));
    const read: Task<Map<string, Label>>["read"] = (...answer) => readLabels(...answer, tools);
    const labels = new Map(answers.flatMap((name) => [...readAnswer(read, join(scratch, name))]));
    // A row that someone removed, perhaps as private, must not come back.
    const ledger = join(scratch, "added.txt");
    const added = new Set(existsSync(ledger) ? readText(ledger).split("\n") : []);
    const present = new Set(suite.cases.flatMap(({ id, prompt }) => [id, plainPrompt(prompt)]));
    const isKnown = (id: string, prompt: string): boolean =>
      added.has(id) || present.has(id) || present.has(plainPrompt(prompt));
    const shown = opened.sets.flatMap((set) =>
      set.tools.map(({ definition, originalName }): [string, string] => [definition.name, originalName]),
    );
    const spellings = bySpelling([...shown, ...opened.knownTools.map((name): [string, string] => [name, name])]);
    const observed = tally(suite.cases.flatMap(({ id, expected = [] }) => (id.startsWith(OBSERVED) ? expected : [])));
    const { piles, sort } = sorterFor({
      tools,
      spellings,
      present: observed,
      perTool: options.perTool,
      isKnown,
      isLabelled: (id) => labels.has(id),
    });
    const reading = await readTranscripts(options.from, options, sort);

    const serverName = suite.source.serverName ?? suite.name;
    const seen = [...piles].filter(([server]) => server);
    const taken = oursAmong(seen, spellings, options.server ?? serverName, !options.server);
    const others = seen.filter((each) => !taken.includes(each));
    const leftOut = new Tally();
    for (const [reason, count] of taken.flatMap(([, pile]) => [...pile.leftOut])) leftOut.add(reason, count);
    const unserved = [...(piles.get("")?.kept ?? [])].filter(([id, { prompt }]) => !isKnown(id, prompt));
    const all = [...new Map([...taken.flatMap(([, { kept }]) => [...kept]), ...unserved]).values()];

    const due = all.filter(({ id, trouble }) => trouble.length > 0 && !labels.has(id));
    const tasks = inParts(due, shownCandidate).map((part) => labelTask(part, tools, scratch));
    const writer = suite.writer && (await openWriter(suite.writer, opened));
    let waiting: Waiting | undefined;
    try {
      // An answer that left requests out is no answer to the page of those that remain.
      for (const task of tasks.filter(({ answer }) => existsSync(answer)))
        task.answer = `${task.stem}${answers.length}.json`;
      for (const more of await answerAll(tasks, { ...options, writer, seed: suite.seed, scratch }))
        for (const [id, label] of more) labels.set(id, label);
    } catch (error) {
      if (!(error instanceof AnswersMissing)) throw error;
      waiting = error.waiting;
    }
    const labelled = all.flatMap((each) => {
      const label = labels.get(each.id);
      if (label?.expected.length === 0) leftOut.add("skipped");
      return label?.expected.length ? toCase(each, label, serverName, writer?.name ?? "an agent") : [];
    });
    const smooth = all.flatMap((each) =>
      each.trouble.length || labels.has(each.id)
        ? []
        : toCase(each, { ...each, expected: [each.tool ?? ""] }, serverName),
    );
    const fresh = [...labelled, ...smooth];
    if (fresh.length) {
      options.onAdding?.(fresh.length, file);
      await appendCases(file, fresh);
      await ignoreInGit(scratch);
      await writeAtomic(ledger, [...added, ...fresh.map(({ id }) => id)].join("\n"));
    }
    return {
      schema: DRAFTING_SCHEMA,
      file,
      writer: writer?.name,
      added: fresh,
      dropped: [],
      uncovered: uncoveredIn(tools, suite, fresh),
      warnings: suite.warnings,
      read: reading,
      servers: { taken: taken.map(([server]) => server), others: others.map(([server]) => server) },
      leftOut: Object.fromEntries(leftOut),
      troubled: due.filter(({ id }) => !labels.has(id)).length,
      waiting,
    };
  });
}
