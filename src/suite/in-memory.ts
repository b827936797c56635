// The library's `evaluate`: reads what a program gives in memory, as `loadSuite` reads a file, and takes the same route.

import { UserError } from "../base/errors.js";
import type { Condition } from "../bench/arguments.js";
import type { Case } from "../bench/cases.js";
import { type EvaluationOptions, evaluatePlan, planEvaluation } from "../bench/evaluate.js";
import { DEFAULT_ORDERS, DEFAULT_PAIRS, liveSet, type OpenSet, type Settings } from "../bench/plan.js";
import { CONTROL_SET, type Run, type Warning } from "../bench/results.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { type Judge, withDefaults } from "../judges/judge.js";
import { applySet } from "../surface/reword.js";
import { type DescriptionSet, originalSet } from "../surface/set.js";
import type { Surface } from "../surface/surface.js";
import { toCases } from "./cases.js";
import { checkExpected } from "./checks.js";

/** A case as a suite's file would give it. The cases of a loaded suite fit too. */
export interface EvaluatedCase extends Partial<Omit<Case, "expected" | "match">> {
  prompt: string;
  expected?: string | string[];
  match?: Record<string, Condition | "present" | "absent">;
}

export interface Evaluation extends Pick<EvaluationOptions, "signal" | "onProgress" | "onForecast"> {
  /** The first is the baseline. Each has plain tools, which `set` may reword, or a live surface, which an episode can call. */
  surfaces: readonly ({ name: string } & (
    | { tools: readonly ToolDefinition[]; instructions?: string; set?: DescriptionSet }
    | { surface: Surface }
  ))[];
  cases: readonly EvaluatedCase[];
  judge: Judge;
  /** What is left out has a suite's default. */
  settings?: Partial<Settings>;
}

function readSettings({ settings: given = {}, judge }: Evaluation): Settings {
  const { k = [1, 3, 5], orders = DEFAULT_ORDERS } = given;
  if (k.length === 0 || ![orders, ...k].every((count) => Number.isInteger(count) && count >= 1)) {
    throw new UserError('"orders" and each entry of "k" must be a whole number from 1.');
  }
  return {
    name: "evaluation",
    k,
    orders,
    pairs: judge.traits?.pairsOrders && !given.orders ? DEFAULT_PAIRS : undefined,
    seed: 0,
    metric: `recall@${k[0]}`,
    margin: 0.02,
    checkJudge: "cheap",
    rivals: [],
    steps: 3,
    resultChars: 2000,
    temperature: 0,
    allow: [],
    items: [],
    folders: [],
    ...Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)),
  };
}

function readCases(given: readonly EvaluatedCase[], warnings: Warning[]): Case[] {
  const records = given.map(({ place, namedGroup: _named, queries, ...value }, at) => ({
    value: { ...value, ...(queries && { "search-query": queries }) },
    place: place ?? { file: `cases[${at}]` },
  }));
  // `loadSuite` gives every case a `group`, which `toCases` would take for the user's own. The split depends on which it is.
  return toCases(records, warnings).map((each, at) => {
    const source = given[at] as EvaluatedCase;
    return "namedGroup" in source ? { ...each, namedGroup: source.namedGroup && each.group } : each;
  });
}

function openSet(given: Evaluation["surfaces"][number]): OpenSet {
  if ("surface" in given) return liveSet(given.name, given.surface);
  const { name, set = originalSet(), instructions } = given;
  return { name, set, tools: applySet(given.tools, set).tools, instructions: set.instructions ?? instructions };
}

function checkInput({ surfaces }: Evaluation, sets: OpenSet[], cases: Case[], { rivals }: Settings): void {
  const names = [...surfaces.map(({ name }) => name), CONTROL_SET];
  if (surfaces.length === 0 || new Set(names).size < names.length) {
    throw new UserError("Give one surface or more, each with a name of its own.");
  }
  const ours = surfaces.flatMap((each) => ("surface" in each ? each.surface.catalog.tools() : each.tools));
  const knownTools = [...new Set(ours.map(({ name }) => name))];
  const twin = rivals.find(({ name }) => knownTools.includes(name));
  if (twin) throw new UserError(`The rival "${twin.name}" has the name of a tool. Rename it, or leave it out.`);
  for (const each of cases) checkExpected(each, { sets, knownTools, rivals });
  const place = cases.find(({ relevant }) => relevant)?.place;
  if (place && !sets.every(({ surface }) => surface)) {
    throw new UserError('a case with "relevant" calls tools. Give each surface as { name, surface }.', { place });
  }
}

/** Tries every case on every surface. It opens no file or server and closes nothing, so the judge stays loaded. */
export async function evaluate(evaluation: Evaluation): Promise<Run> {
  const { surfaces, judge, signal, onProgress, onForecast } = evaluation;
  const warnings: Warning[] = [];
  const [settings, cases] = [readSettings(evaluation), readCases(evaluation.cases, warnings)];
  const sets = surfaces.map(openSet);
  checkInput(evaluation, sets, cases, settings);
  const plan = planEvaluation({ sets, cases, settings, hosts: [judge.traits?.host], warnings });
  if (plan.cases.length === 0) throw new UserError("There is no case whose tool a surface offers. Add one.");
  return evaluatePlan(plan, [withDefaults(judge)], { signal, onProgress, onForecast });
}
