import { appendFileSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isUserError, UserError } from "../../base/errors.js";
import { suggestName } from "../../base/suggest.js";
import { splitList } from "../../surface/filter.js";
import { formatSavedWarnings } from "../../surface/saved.js";
import { counted } from "../../text/format.js";
import { toJson } from "../../text/json.js";
import type { SurfaceDiff } from "../diff/change.js";
import { diffSurfaces } from "../diff/diff.js";
import { formatDiffMarkdown } from "../diff/markdown.js";
import { formatDiffText } from "../diff/text.js";
import type { LintFinding } from "../lint/finding.js";
import { lintSurface } from "../lint/surface.js";
import { findBase } from "./base.js";
import type { Measurement } from "./measure.js";
import { committedSurfaces, printedSurfaces, type SurfacePair } from "./surfaces.js";
import { input, readEvent, setOutputs, variable } from "./workflow.js";

const GATES = ["breaking", "any", "worse", "none"];
/** GitHub drops a step's summary of over 1 MiB. */
const JOB_SUMMARY_BYTES = 1_000_000;

function readGates(): string[] {
  const gates = splitList((input("fail-on") ?? "none").split(/\s+/));
  const unknown = gates.find((gate) => !GATES.includes(gate));
  if (unknown) throw new UserError(`"fail-on" cannot hold "${unknown}". ${suggestName(unknown, GATES)}`);
  if (gates.includes("worse") && !input("suite"))
    throw new UserError('"fail-on: worse" needs a "suite" to measure with.');
  return gates;
}

function takeSurfaces(): SurfacePair {
  if (process.env.GITHUB_EVENT_NAME === "pull_request_target") {
    throw new UserError("On pull_request_target, a fork's code would run with write permission. Use pull_request.");
  }
  const [surface, command] = [input("surface"), input("command")];
  const base = (): string => findBase(input("base"), readEvent());
  if (surface && !command) return committedSurfaces(surface, base());
  if (command && !surface) return printedSurfaces({ command, setup: input("setup") }, base(), variable("RUNNER_TEMP"));
  throw new UserError('Give either "surface", a committed snapshot, or "command", which prints one.');
}

/** A benchmark that cannot run fails the job, but the diff is still shown. */
async function tryMeasuring(results: string, suite: string, gates: string[]): Promise<Partial<Measurement>> {
  const { measure } = await import("./measure.js");
  try {
    return await measure(results, { suite, model: input("model"), failOnWorse: gates.includes("worse") });
  } catch (error) {
    if (!isUserError(error)) throw error;
    return { failures: [`The benchmark could not run: ${error.message}`] };
  }
}

function gateFailures({ counts, changes }: SurfaceDiff, gates: string[]): string[] {
  if (gates.includes("breaking") && counts.breaking)
    return [`The surface has ${counted(counts.breaking, "breaking change")}.`];
  return gates.includes("any") && changes.length ? [`The surface has ${counted(changes.length, "change")}.`] : [];
}

/** The head's findings: errors first, and among equals those that the base does not have. */
async function lintChange(results: string): Promise<LintFinding[]> {
  const lint = async (side: string): Promise<LintFinding[]> =>
    (await lintSurface({ surface: join(results, `${side}.json`) })).findings;
  const keyOf = ({ rule, place, message }: LintFinding): string => JSON.stringify([rule, place.tool, message]);
  const old = new Set((await lint("base")).map(keyOf));
  const weigh = (finding: LintFinding): number =>
    2 * Number(finding.severity === "error") + Number(!old.has(keyOf(finding)));
  return (await lint("head")).sort((a, b) => weigh(b) - weigh(a));
}

/** Compares the head with the base, and writes the job summary, the comment's text and the step's outputs. */
export async function review(): Promise<void> {
  const gates = readGates();
  const { base, head } = takeSurfaces();
  const results = mkdtempSync(join(variable("RUNNER_TEMP"), "tooltrial-results-"));
  const save = (name: string, value: unknown): void => writeFileSync(join(results, name), `${toJson(value, 2)}\n`);
  const before = base ?? { tools: [] };
  const diff = await diffSurfaces(before, head);
  save("base.json", before);
  save("head.json", head);
  save("diff.json", diff);

  const suite = input("suite");
  const {
    effect,
    verdict = "",
    failures: benchFailures = [],
  } = suite && base && diff.changes.length > 0 ? await tryMeasuring(results, suite, gates) : {};
  const failures = [...gateFailures(diff, gates), ...benchFailures];
  const notes = [
    ...(base ? [] : ["The base has no such surface, so every tool counts as added."]),
    ...failures.map((each) => `Failed: ${each}`),
    ...formatSavedWarnings(head),
  ];
  const options = { effect, notes, name: input("name"), lint: await lintChange(results) };

  process.stdout.write(formatDiffText(diff, { effect }));
  writeFileSync(join(results, "comment.md"), formatDiffMarkdown(diff, options));
  appendFileSync(
    variable("GITHUB_STEP_SUMMARY"),
    formatDiffMarkdown(diff, { ...options, maxBytes: JOB_SUMMARY_BYTES }),
  );
  setOutputs({ ...diff.counts, verdict, results, failure: failures.join(" ") });
}
