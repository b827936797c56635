// A run of which only `trials.csv` is known.

import { basename } from "node:path";
import { formatPlace, type Place, UserError } from "../base/errors.js";
import { groupBy } from "../base/tally.js";
import { compareText } from "../base/values.js";
import {
  CONTROL_SET,
  RUN_SCHEMA,
  type Run,
  type RunCase,
  type RunModel,
  type RunRecord,
  type Trial,
} from "../bench/results.js";
import { APP_VERSION } from "../files/locations.js";
import { HOST_SEARCHES } from "../judges/host-search/search.js";
import { familyOfName } from "../judges/references.js";
import { ORIGINAL } from "../surface/set.js";
import { counted } from "../text/format.js";
import { checkRows } from "./mistyped.js";
import { trialKey } from "./shards.js";
import type { TrialsFile } from "./trials-csv.js";

const DEFAULT_K = [1, 3, 5];
const DEFAULT_MARGIN = 0.02;

function placeOf(files: readonly TrialsFile[], trial: Trial): Place {
  const { file, trials, lines } = files.find((each) => each.trials.includes(trial)) as TrialsFile;
  return { file, line: lines[trials.indexOf(trial)] };
}

/** Keeps one of each trial that is listed twice alike. Two results for one trial are a `UserError`. */
export function distinctTrials(files: readonly TrialsFile[]): Trial[] {
  const repeats = new Set<Trial>();
  const all = files.flatMap((each) => each.trials);
  // Case by case, since one map of every trial is slow to grow.
  for (const ofCase of groupBy(all, (trial) => trial.case).values()) {
    const seen = new Map<string, Trial>();
    for (const trial of ofCase) {
      const key = trialKey(trial);
      const earlier = seen.get(key);
      if (!earlier) seen.set(key, trial);
      else if (JSON.stringify(earlier) === JSON.stringify(trial)) repeats.add(trial);
      else {
        throw new UserError(
          `this model, set, case and order have another result at ${formatPlace(placeOf(files, earlier))}. ` +
            "Remove one, or give it an order number of its own.",
          { place: placeOf(files, trial) },
        );
      }
    }
  }
  return repeats.size ? all.filter((trial) => !repeats.has(trial)) : all;
}

function inferCases(files: readonly TrialsFile[], trials: readonly Trial[]): RunCase[] {
  const cases = new Map<string, RunCase>();
  const promptOf = (id: string): string => files.map(({ prompts }) => prompts.get(id)).find(Boolean) ?? "";
  for (const trial of trials) {
    const each = cases.get(trial.case) ?? { id: trial.case, group: trial.group, prompt: promptOf(trial.case) };
    cases.set(trial.case, each);
    if (each.group !== trial.group) {
      const earlier = formatPlace(placeOf(files, trials.find((one) => one.case === each.id) as Trial));
      const fault = `the case "${each.id}" is in the group "${each.group}" on an earlier row, ${earlier}.`;
      throw new UserError(`${fault} Give it one group.`, { place: placeOf(files, trial) });
    }
    if (trial.evidence) each.relevant ??= [];
    if (trial.argumentsMatch !== undefined) each.arguments ??= {};
    if (trial.safe !== undefined)
      each.forbidden = [...new Set([...(each.forbidden ?? []), ...(trial.forbiddenCalls ?? [])])];
    // Without an `expected` column, a tool that came first at rank 1 must have been acceptable.
    const acceptable = trial.expected ?? (trial.rank === 1 && trial.chosen && !trial.evidence ? [trial.chosen] : []);
    for (const tool of acceptable) {
      if (!each.expected?.includes(tool)) each.expected = [...(each.expected ?? []), tool].sort();
    }
  }
  return [...cases.values()].sort((a, b) => compareText(a.id, b.id));
}

/** In order of appearance. A shard may lack some, so the file with the most leads, or else that with `original`. */
function namesIn(files: readonly TrialsFile[], column: "model" | "set"): string[] {
  const lists = files.map(({ trials }) => [...new Set(trials.map((trial) => trial[column]))]);
  const leads = (names: string[]): number => Number(names[0] === ORIGINAL);
  return [...new Set(lists.sort((a, b) => b.length - a.length || leads(b) - leads(a)).flat())];
}

/** At least as many tools were offered as the deepest rank, so chance is at most this. */
function inferChance(trials: readonly Trial[]): number | undefined {
  const deepest = trials.reduce((most, { rank = 0, evidence }) => (evidence ? most : Math.max(most, rank)), 0);
  const named = new Set(trials.map(({ chosen }) => chosen).filter(Boolean)).size;
  return deepest > 1 ? 1 / Math.max(deepest, named) : undefined;
}

/** The view and the method are placeholders: a bare record is never stored, and no summary shows them. */
function inferModel(name: string, chance: number | undefined, trials: readonly Trial[]): RunModel {
  const { kind, host, hasSheets } = familyOfName(name) ?? {};
  const model: RunModel = {
    name,
    kind,
    view: "full",
    method: "",
    descriptionTokens: {},
    orderFixed: kind === "search",
  };
  const searched = kind === "host" ? HOST_SEARCHES.get(name.replace("host:", "")) : undefined;
  if (searched)
    return { ...model, orderFixed: true, search: { host: searched.id, returns: searched.returns, serverName: "" } };
  if (hasSheets) {
    const readings = new Set(trials.flatMap((trial) => (trial.model === name ? trial.order : []))).size;
    return { ...model, readings, rankDepth: 1 };
  }
  // A host gives only its first choice, and its own tools compete, so chance is unknown.
  return host ? { ...model, host, orderFixed: true, rankDepth: 1 } : { ...model, chance };
}

export function bareRun(files: readonly TrialsFile[]): Run {
  const trials = distinctTrials(files);
  const file = files[0]?.file ?? "";
  if (trials.length === 0) throw new UserError("there are no trials below the header.", { place: { file } });
  const unpaired = checkRows(trials, (trial) => placeOf(files, trial));
  const repeats = files.reduce((count, each) => count + each.trials.length, -trials.length);
  const sets = namesIn(files, "set").sort((a, b) => Number(a === CONTROL_SET) - Number(b === CONTROL_SET));
  const chance = inferChance(trials);
  const repeated = `${counted(repeats, "repeated row")} left out: each trial counts once.`;
  const record: RunRecord = {
    schema: RUN_SCHEMA,
    version: APP_VERSION,
    suite: files.length === 1 ? basename(file).replace(/\.\w+$/, "") : "trials",
    startedAt: "",
    planHash: "",
    k: DEFAULT_K,
    orders: new Set(trials.map(({ order }) => order)).size,
    seed: 0,
    metric: `recall@${DEFAULT_K[0]}`,
    margin: DEFAULT_MARGIN,
    sets: sets.map((name) => ({ name, tools: {}, leftOut: [] })),
    models: namesIn(files, "model").map((name) => inferModel(name, chance, trials)),
    cases: inferCases(files, trials),
    rivals: [],
    warnings: repeats ? [{ code: "repeated-trials", message: repeated }, ...unpaired] : unpaired,
    cost: { seconds: 0, tokensEvaluated: 0, cachedTrials: 0 },
  };
  return { record, trials, episodes: [] };
}
