import type { Rerun, Warning } from "../bench/results.js";
import { shellWord } from "../files/terminal.js";
import { AGENT } from "../judges/references.js";
import { distinctFindings, topFindings } from "../score/findings.js";
import { decidingComparisons, type Summary } from "../score/summary.js";
import { oneLine } from "../text/escape.js";
import { folded, terminalTable } from "../text/tables.js";
import { changesAsText, opensWithChanges } from "./changes.js";
import { faultAsText, findingsTitle } from "./findings.js";
import {
  armRows,
  behaviourRows,
  comparisonRows,
  conductRows,
  decidingRows,
  foundRows,
  hasBody,
  type Rows,
  rankRows,
} from "./rows.js";
import {
  agreementSentences,
  controlSentences,
  isUnedited,
  methodNotes,
  noFindings,
  severalIn,
  sizeSentence,
  verdicts,
} from "./sentences.js";

type Optional = string | false | undefined;

export interface TextOptions {
  /** Adds every finding, every metric and the method. */
  verbose?: boolean;
  /** In columns. Without it no line is folded. */
  width?: number;
}

/** What to run next, and why. */
function nextStep(summary: Summary): [why: string, command: string] | undefined {
  const { rerun, arms, models, judgeChecks } = summary;
  if (!rerun || !summary.complete) return undefined;
  const { suite, flags } = rerun;
  const command = (name: string, changes: Rerun["flags"] = {}): string => {
    const words = Object.entries({ ...flags, ...changes }).flatMap(([flag, value]) =>
      value ? [`--${flag}`, value] : [],
    );
    return ["tooltrial", name, suite, ...words].map((word) => shellWord(word)).join(" ");
  };

  const agents = models.filter(({ kind }) => kind === "agent");
  const unedited = decidingComparisons(summary).find(({ set }) => isUnedited(summary, set));
  const folder = arms.find(({ set }) => set === unedited?.set)?.folder;
  if (unedited)
    return [folder ? `edit ${folder}, and then compare again` : "after a change, compare again", command("bench")];
  const isChoice = summary.metric === "recall@1" && !summary.metrics.some((name) => name.startsWith("ndcg"));
  if (agents.length === 0 && isChoice)
    return ["see what your own agent does", command("bench", { model: AGENT, orders: undefined })];
  if (judgeChecks.length === models.length && judgeChecks.every(({ failed }) => failed)) {
    const tried = new Set(models.map(({ name }) => name));
    const model = ["blend", "blend:standard"].find((name) => !tried.has(name));
    if (model) return ["try a judge that may read descriptions here", command("bench", { model })];
  }
  const finding = summary.findings.find(({ descriptions }) => descriptions.length);
  // With an agent, each sentence would cost another run.
  if (finding && agents.length === 0 && models.find(({ name }) => name === finding.model)?.view !== "names") {
    const model = models.length > 1 ? finding.model : flags.model;
    return [
      "see which sentences earn requests, and which steal them",
      command("explain", { model, base: undefined, split: summary.split && "train" }),
    ];
  }
  return ["check the cases, and see which tools have none", `tooltrial lint ${shellWord(suite)}`];
}

/** Each text on lines of its own, after `lead`. Those that are missing are left out. */
export function lines(texts: readonly Optional[], { width }: TextOptions, lead = ""): string {
  return texts.map((text) => (text ? folded(text, width, lead) : "")).join("");
}

export function warningLines({ warnings = [] }: { warnings?: Warning[] }, options: TextOptions): string {
  const messages = warnings.map(({ message }) => `Warning: ${message}`);
  return lines(messages, options);
}

/** The blocks that are not empty, a blank line apart. */
export function joined(blocks: Optional[]): string {
  return blocks.filter(Boolean).join("\n");
}

function table(content: Rows, { width }: TextOptions): string {
  return hasBody(content) ? terminalTable(content.rows, content, width) : "";
}

/** The verdicts, the rows that decide them, and the warnings. None of them quotes a case. */
export function resultBlocks(summary: Summary, options: TextOptions): string[] {
  const told = verdicts(summary).map(
    ({ claim, figure, details }) => lines([`${claim} ${figure}`], options) + lines(details, options, "  "),
  );
  return [
    told.join("") + lines(controlSentences(summary), options),
    lines([`${summary.suite}: ${sizeSentence(summary)}`], options) + table(decidingRows(summary), options),
    table(foundRows(summary), options),
    table(conductRows(summary), options),
    lines(agreementSentences(summary), options),
    warningLines(summary, options),
  ];
}

/** For a terminal: the results, the costliest findings and the next command. */
export function renderText(summary: Summary, options: TextOptions = {}): string {
  const { verbose, width } = options;
  const all = distinctFindings(summary.findings);
  const faults = verbose ? all : topFindings(summary.findings);
  const next = nextStep(summary);
  return joined([
    opensWithChanges(summary) && changesAsText(summary, width),
    ...resultBlocks(summary, options),
    table(rankRows(summary), options),
    ...[armRows, comparisonRows, behaviourRows].map((rows) => verbose && table(rows(summary), options)),
    verbose && lines(methodNotes(summary), options),
    lines([noFindings(summary)], options),
    faults.length > 0 && lines([findingsTitle(faults.length, all.length)], options),
    ...faults.map((fault, index) => faultAsText(fault, index, severalIn(summary), width)),
    lines([!verbose && "--verbose adds every finding and metric, and the method."], options) +
      // A command is never folded, so that it can be pasted.
      (next ? `${lines([`Next, ${next[0]}:`], options)}  ${oneLine(next[1])}\n` : ""),
  ]);
}
