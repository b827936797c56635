import { appendFileSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isUserError, UserError } from "../../base/errors.js";
import { suggestName } from "../../base/suggest.js";
import { parsePoints } from "../../score/gate-terms.js";
import { splitList } from "../../surface/filter.js";
import { formatSavedWarnings } from "../../surface/saved.js";
import { oneLine, toJson } from "../../text/escape.js";
import { diffSurfaces } from "../diff/diff.js";
import { DIFF_GATES, gateDiff } from "../diff/gate.js";
import { formatDiffMarkdown } from "../diff/markdown.js";
import { formatDiffText } from "../diff/text.js";
import type { LintFinding } from "../lint/finding.js";
import { lintSurface } from "../lint/surface.js";
import { findBase } from "./base.js";
import type { Measurement, MeasureOptions } from "./measure.js";
import { committedSurfaces, printedSurfaces, type SurfacePair } from "./surfaces.js";
import { input, readEvent, setOutputs, variable } from "./workflow.js";

const BENCH_GATES = ["worse", "broken"];
const GATES = [...DIFF_GATES, ...BENCH_GATES, "none"];
/** GitHub drops a step's summary of over 1 MiB. */
const JOB_SUMMARY_BYTES = 1_000_000;
const LEADS = { failed: "Failed", undecided: "No verdict", passed: "Passed" };

function readGates(): { names: string[]; min?: number } {
  const [names, min] = [splitList((input("fail-on") ?? "none").split(/\s+/)), input("min")];
  const unknown = names.find((gate) => !GATES.includes(gate));
  if (unknown) throw new UserError(`"fail-on" cannot hold "${unknown}". ${suggestName(unknown, GATES)}`);
  const measured = names.find((gate) => BENCH_GATES.includes(gate));
  if ((measured || min) && !input("suite"))
    throw new UserError(`"${measured ? `fail-on: ${measured}` : "min"}" needs a "suite" to measure with.`);
  return { names, min: min === undefined ? undefined : parsePoints(min, '"min"') };
}

function takeSurfaces(): SurfacePair & { commit: string } {
  if (process.env.GITHUB_EVENT_NAME === "pull_request_target") {
    throw new UserError("On pull_request_target, a fork's code would run with write permission. Use pull_request.");
  }
  const [surface, command] = [input("surface"), input("command")];
  if (!surface === !command)
    throw new UserError('Give either "surface", a committed snapshot, or "command", which prints one.');
  const commit = findBase(input("base"), readEvent());
  const pair = command
    ? printedSurfaces({ command, setup: input("setup") }, commit, variable("RUNNER_TEMP"))
    : committedSurfaces(surface as string, commit);
  return { ...pair, commit };
}

/** A benchmark that cannot run fails the job, but the diff is still shown. */
async function tryMeasuring(results: string, options: MeasureOptions): Promise<Measurement> {
  const { measure } = await import("./measure.js");
  try {
    return await measure(results, options);
  } catch (error) {
    if (!isUserError(error)) throw error;
    return { gate: { status: "undecided", reasons: [`The benchmark could not run: ${error.message}`] } };
  }
}

/** The head's findings that the base does not have. */
async function lintChange(results: string): Promise<LintFinding[]> {
  const lint = async (side: string): Promise<LintFinding[]> =>
    (await lintSurface({ surface: join(results, `${side}.json`) })).findings;
  // A count or a length may move while the fault stays.
  const keyOf = ({ rule, place, message }: LintFinding): string =>
    JSON.stringify([rule, place.tool, message.replace(/\b\d[\d,]*/g, "")]);
  const old = new Set((await lint("base")).map(keyOf));
  return (await lint("head")).filter((finding) => !old.has(keyOf(finding)));
}

async function editsIn(suite: string, commit: string, compares: boolean): Promise<string[]> {
  const { editedAnswers, editedCases } = await import("./edited-cases.js");
  return [editedCases(suite, commit) ?? [], (!compares && editedAnswers(suite, commit)) || []].flat();
}

/** Compares the head with the base, and writes the job summary, the comment's text and the step's outputs. */
export async function review(): Promise<void> {
  const { names, min } = readGates();
  const { base, head, commit } = takeSurfaces();
  const results = mkdtempSync(join(variable("RUNNER_TEMP"), "tooltrial-results-"));
  const save = (name: string, value: unknown): void => writeFileSync(join(results, name), `${toJson(value, 2)}\n`);
  const before = base ?? { tools: [] };
  const diff = await diffSurfaces(before, head);
  save("base.json", before);
  save("head.json", head);
  save("diff.json", diff);

  const suite = input("suite");
  const compares = base !== undefined && diff.changes.length > 0;
  const [failOnWorse, failOnBroken] = BENCH_GATES.map((gate) => compares && names.includes(gate));
  const gates = { failOnWorse, failOnBroken, min, minFor: "head" };
  const sides = compares ? ["base", "head"] : ["head"];
  // `min` needs no change, since the cases alone may have moved the score.
  const measured =
    suite && (compares || min !== undefined)
      ? await tryMeasuring(results, {
          suite,
          model: input("model"),
          gates,
          sides,
          commit,
          snapshot: input("surface"),
          headSet: head.descriptionSet,
        })
      : undefined;
  const { effect, verdict = "", command } = measured ?? {};
  // If a list was not read whole, the benchmark missed those tools too, so its gates cannot pass either.
  const isMeasured = min !== undefined || names.some((gate) => BENCH_GATES.includes(gate));
  const outcomes = [gateDiff(diff, names, isMeasured), measured?.gate ?? []].flat();
  const edits = suite ? await editsIn(suite, commit, compares) : [];
  const notes = [
    ...edits,
    ...(measured?.notes ?? []),
    ...(base ? [] : ["The base has no such surface, so every tool counts as added."]),
    ...outcomes.flatMap(({ status, reasons, sensitivity = [] }) =>
      [...reasons, ...sensitivity].map((each) => `${LEADS[status]}: ${each}`),
    ),
    ...formatSavedWarnings(head),
  ];
  const options = { effect, notes, command, name: input("name"), lint: await lintChange(results) };

  process.stdout.write(formatDiffText(diff, { effect }));
  if (command) process.stdout.write(`Answers are missing. To ask for them, run: ${oneLine(command)}\n`);
  writeFileSync(join(results, "comment.md"), formatDiffMarkdown(diff, options));
  appendFileSync(
    variable("GITHUB_STEP_SUMMARY"),
    formatDiffMarkdown(diff, { ...options, maxBytes: JOB_SUMMARY_BYTES }),
  );
  const failure = outcomes.flatMap(({ reasons }) => reasons).join(" ");
  const code = outcomes.some(({ status }) => status === "failed") ? 1 : 2;
  const news = String(diff.changes.length > 0 || edits.length > 0 || Boolean(failure));
  setOutputs({ ...diff.counts, verdict, results, failure, code, news });
}
