import { UserError } from "../base/errors.js";
import { suggestName } from "../base/suggest.js";
import type { JsonObject } from "../base/values.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { ownToolNames } from "../judges/claude-code/own-tools.js";
import { type Judge, NONE_TOOL, withDefaults } from "../judges/judge.js";
import type { Message } from "../models/chat.js";
import { applySet } from "../surface/reword.js";
import { type DescriptionSet, originalSet } from "../surface/set.js";
import type { Surface } from "../surface/surface.js";
import type { Condition } from "./arguments.js";
import { type Case, toCases } from "./cases.js";
import type { JudgeForecast } from "./forecast.js";
import {
  DEFAULT_ORDERS,
  DEFAULT_PAIRS,
  type Plan,
  planTrials,
  type Settings,
  splitFor,
  type Wording,
  wordingOf,
} from "./plan.js";
import { CONTROL_SET, type Run, type Split, type Warning } from "./results.js";
import { type Entrant, forecastPlan, type PlanOptions, runPlan } from "./run-plan.js";
import { planWarnings, withOfferedTools } from "./warnings.js";

/** Plain tools, which `set` may reword; or a live surface, whose tools an episode can call. */
export type EvaluatedSurface = { name: string } & (
  | { tools: readonly ToolDefinition[]; instructions?: string; set?: DescriptionSet }
  | { surface: Surface }
);

/** A case as a suite's file would give it. The cases of a loaded suite fit too. */
export interface EvaluatedCase {
  id?: string;
  group?: string;
  prompt: string;
  messages?: Message[];
  expected?: string | string[];
  relevant?: string[];
  arguments?: JsonObject;
  match?: Record<string, Condition | "present" | "absent">;
  before?: string[];
  forbidden?: string[];
  split?: Split;
  tools?: ToolDefinition[];
  place?: Case["place"];
}

export interface Evaluation extends Pick<PlanOptions, "signal" | "onProgress" | "onForecast"> {
  /** The first is the baseline. */
  surfaces: readonly EvaluatedSurface[];
  cases: readonly EvaluatedCase[];
  judge: Judge;
  /** What is left out has a suite's default. */
  settings?: Partial<Settings>;
}

function settle(given: Partial<Settings>, { pairsOrders }: Judge): Settings {
  const {
    name = "evaluation",
    k = [1, 3, 5],
    orders = DEFAULT_ORDERS,
    seed = 0,
    metric = `recall@${k[0]}`,
    margin = 0.02,
  } = given;
  const { rivals = [], steps = 3, resultChars = 2000, temperature = 0, allow = [], items = [], folders = [] } = given;
  if (k.length === 0 || ![orders, ...k].every((count) => Number.isInteger(count) && count >= 1)) {
    throw new UserError('"orders" and each entry of "k" must be a whole number from 1.');
  }
  const { checkJudge = "cheap", pairs = pairsOrders && !given.orders ? DEFAULT_PAIRS : undefined } = given;
  const forEpisodes = { steps, resultChars, temperature, allow, items, folders };
  return {
    ...given,
    checkJudge,
    pairs,
    name,
    k,
    orders,
    seed,
    metric,
    margin,
    rivals,
    ...forEpisodes,
  };
}

function toWording(given: EvaluatedSurface): Wording {
  if ("surface" in given) return wordingOf(given);
  const { name, set = originalSet(), instructions } = given;
  return { name, set, tools: applySet(given.tools, set).tools, instructions: set.instructions ?? instructions };
}

function checkInput(surfaces: readonly EvaluatedSurface[], cases: Case[], { rivals }: Settings): void {
  const names = [...surfaces.map(({ name }) => name), CONTROL_SET];
  if (surfaces.length === 0 || new Set(names).size < names.length) {
    throw new UserError("Give one surface or more, each with a name of its own.");
  }
  const ours = surfaces.flatMap((each) => ("surface" in each ? each.surface.catalog.tools() : each.tools));
  const twin = rivals.find(({ name }) => ours.some((tool) => tool.name === name));
  if (twin) throw new UserError(`The rival "${twin.name}" has the name of a tool. Rename it, or leave it out.`);
  const namesWith = (tools: ToolDefinition[]): Set<string> =>
    new Set([...tools, ...rivals, NONE_TOOL].map(({ name }) => name));
  const usual = namesWith(ours);
  for (const { expected, relevant, tools, place } of cases) {
    const known = tools ? namesWith(tools) : usual;
    const unknown = expected?.find((name) => !known.has(name));
    if (unknown !== undefined) {
      const message = `this case expects "${unknown}", and there is no such tool. ${suggestName(unknown, [...known])}`;
      throw new UserError(message, { place });
    }
    if (relevant && !surfaces.every((each) => "surface" in each)) {
      throw new UserError('a case with "relevant" calls tools. Give each surface as { name, surface }.', { place });
    }
  }
}

function planEvaluation({ surfaces, judge, ...given }: Evaluation): [Plan, Entrant[], PlanOptions] {
  const settings = settle(given.settings ?? {}, judge);
  const records = given.cases.map(({ place, ...value }, index) => ({
    value: { ...value, namedGroup: undefined },
    place: place ?? { file: `cases[${index}]` },
  }));
  const warnings: Warning[] = [];
  const written = toCases(records, warnings);
  checkInput(surfaces, written, settings);
  const wordings = surfaces.map(toWording);
  const cases = withOfferedTools(
    splitFor(wordings, written, settings),
    wordings,
    settings.rivals,
    ownToolNames(judge.host),
    warnings,
  );
  const plan = planTrials(wordings, cases, settings);
  if (plan.cases.length === 0) throw new UserError("There is no case whose tool a surface offers. Add one.");
  const { signal, onProgress, onForecast } = given;
  const options = { signal, onProgress, onForecast, warnings: [...warnings, ...planWarnings(cases, plan)] };
  return [plan, [{ judge: withDefaults(judge) }], options];
}

/** Tries every case on every surface. It opens no file or server and closes nothing, so the judge stays loaded. */
export async function evaluate(evaluation: Evaluation): Promise<Run> {
  return runPlan(...planEvaluation(evaluation));
}

/** What `evaluate` would spend. */
export async function forecast(evaluation: Evaluation): Promise<JudgeForecast> {
  return (await forecastPlan(...planEvaluation(evaluation)))[0] as JudgeForecast;
}
