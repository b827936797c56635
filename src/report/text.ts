import type { Rerun } from "../bench/results.js";
import { shellWord } from "../files/terminal.js";
import { distinctFindings, topFindings } from "../score/findings.js";
import { decidingComparisons, type Summary } from "../score/summary.js";
import { oneLine } from "../text/escape.js";
import { folded, terminalTable } from "../text/tables.js";
import { faultAsText, findingsTitle } from "./findings.js";
import { armRows, behaviourRows, comparisonRows, conductRows, decidingRows, hasBody, type Rows } from "./rows.js";
import {
  agreementSentences,
  controlSentences,
  methodNotes,
  noFindings,
  severalIn,
  sizeSentence,
  verdicts,
} from "./sentences.js";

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

  const unedited = decidingComparisons(summary).find(({ wording }) => wording?.identical);
  if (unedited) {
    const folder = arms.find(({ set }) => set === unedited.set)?.folder;
    return [`edit ${folder ?? `"${unedited.set}"`}, and then compare again`, command("bench")];
  }
  if (judgeChecks.length === models.length && judgeChecks.every(({ failed }) => failed)) {
    const tried = new Set(models.map(({ name }) => name));
    const model = ["blend", "blend:standard"].find((name) => !tried.has(name));
    if (model) return ["try a judge that may read descriptions here", command("bench", { model })];
  }
  // With an agent, each sentence would cost another run.
  const isCheap = (model: string): boolean => models.some(({ name, kind }) => name === model && kind !== "agent");
  const finding = summary.findings.find(
    ({ kind, descriptions, model }) => kind !== "doubtful-label" && descriptions.length && isCheap(model),
  );
  if (finding && models.find(({ name }) => name === finding.model)?.view !== "names") {
    const model = models.length > 1 ? finding.model : flags.model;
    return [
      "see which sentences earn requests, and which steal them",
      command("explain", { model, split: summary.split && "train" }),
    ];
  }
  return ["check the cases, and see which tools have none", `tooltrial lint ${shellWord(suite)}`];
}

function printers(width: number | undefined): {
  lines(texts: string[], indent?: string): string;
  table(content: Rows): string;
} {
  return {
    lines: (texts, indent = "") => texts.map((text) => folded(text, width, indent)).join(""),
    table: (content) => (hasBody(content) ? terminalTable(content.rows, content, width) : ""),
  };
}

/** The verdicts, the rows that decide them, and the warnings. None of them quotes a case. */
export function resultBlocks(summary: Summary, { width }: TextOptions): string[] {
  const { lines, table } = printers(width);
  return [
    verdicts(summary)
      .map(({ claim, figure, details }) => lines([`${claim} ${figure}`]) + lines(details, "  "))
      .join("") + lines(controlSentences(summary)),
    lines([`${summary.suite}: ${sizeSentence(summary)}`]) + table(decidingRows(summary)),
    table(conductRows(summary)),
    lines(agreementSentences(summary)),
    lines(summary.warnings.map(({ message }) => `Warning: ${message}`)),
  ];
}

/** For a terminal: the results, the costliest findings and the next command. */
export function renderText(summary: Summary, { verbose = false, width }: TextOptions = {}): string {
  const { lines, table } = printers(width);
  const all = distinctFindings(summary.findings);
  const faults = verbose ? all : topFindings(summary.findings);
  const next = nextStep(summary);
  const blocks = [
    ...resultBlocks(summary, { width }),
    ...(verbose
      ? [...[armRows, comparisonRows, behaviourRows].map((rows) => table(rows(summary))), lines(methodNotes(summary))]
      : []),
    lines(faults.length ? [findingsTitle(faults.length, all.length)] : [noFindings(summary) ?? []].flat()),
    ...faults.map((fault, index) => faultAsText(fault, index, severalIn(summary), width)),
    lines(verbose ? [] : ["--verbose adds every finding and metric, and the method."]) +
      // A command is never folded, so that it can be pasted.
      (next ? `${lines([`Next, ${next[0]}:`])}  ${oneLine(next[1])}\n` : ""),
  ];
  return blocks.filter(Boolean).join("\n");
}
