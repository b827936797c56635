// Made-up runs with a known truth. A trial is right when a sum of normal effects is above 0.
// By default all arms share effects of the task, the order and the trial (standard deviations 1, 0.3 and 0.5), and
// each wording draws its own for the task and the trial (0.6 and 0.5). Where the effect varies by order, each wording
// also draws one for each order (0.3, which is about 7 points of recall).

import { caseMeans, subtract } from "../../src/score/grid.js";
import { type Estimate, estimateUnder, type ScoreTable } from "../../src/stats/estimate.js";
import { createRandom, type Random } from "../../src/stats/random.js";
import { describeSample, sum } from "../../src/stats/sample.js";
import { ALPHA, criticalT, twoSidedP } from "../../src/stats/student.js";
import { judgeFamily } from "../../src/stats/verdict.js";

export interface World {
  /** The number of paraphrases of each task. */
  groups: number[];
  orders: number;
  /** Sets besides the baseline. */
  sets: number;
  /** The baseline's true recall, and what each other set truly adds. */
  recall: number;
  gain: number;
  /** The standard deviation of a wording's own luck with an order. */
  orderByWording: number;
  /** True for a judge that is known to ignore order, as a search does. */
  orderFixed?: boolean;
  /** The share of trials that fail, at random. */
  failures: number;
}

/** Standard deviations: of effects that all arms share, and of those that each wording draws for itself. */
const SHARED = { task: 1, order: 0.3, trial: 0.5 };
const OWN = { task: 0.6, trial: 0.5 };
const MARGIN = 0.02;

export const DEFAULT_WORLD: Omit<World, "groups"> = {
  orders: 4,
  sets: 1,
  recall: 0.7,
  gain: 0,
  orderByWording: 0,
  failures: 0,
};

function probit(share: number): number {
  return Math.sign(share - 0.5) * criticalT(Infinity, 2 * Math.min(share, 1 - share));
}

/** A drawer of runs, each a table of every set's differences from the baseline. */
export function runsOf(world: World, random: Random): () => ScoreTable[] {
  const { orders } = world;
  const groupOf = world.groups.flatMap((size, group) => new Array<number>(size).fill(group));
  const spread = Math.hypot(...Object.values(SHARED), ...Object.values(OWN), world.orderByWording);
  const [baselineLevel, setLevel] = [probit(world.recall) * spread, probit(world.recall + world.gain) * spread];

  const effects = (deviations: typeof SHARED): Float64Array => {
    const byTask = world.groups.map(() => random.normal() * deviations.task);
    const byOrder = Array.from({ length: orders }, () => random.normal() * deviations.order);
    return new Float64Array(groupOf.length * orders).map((_, cell) => {
      const task = byTask[groupOf[Math.floor(cell / orders)] as number] as number;
      return task + (byOrder[cell % orders] as number) + random.normal() * deviations.trial;
    });
  };
  return () => {
    const shared = effects(SHARED);
    const arm = (level: number): ScoreTable => ({
      orders,
      groupOf,
      values: effects({ ...OWN, order: world.orderByWording }).map((own, cell) =>
        random.next() < world.failures ? Number.NaN : Number(level + own + (shared[cell] as number) > 0),
      ),
    });
    const baseline = arm(baselineLevel);
    return Array.from({ length: world.sets }, () => subtract(arm(setLevel), baseline));
  };
}

/** The usual analysis: a paired t test that takes cases as independent and orders as fixed, with no correction. */
function plainTestRejects(table: ScoreTable): boolean {
  const { count, mean, variance } = describeSample([...caseMeans(table)].filter((each) => !Number.isNaN(each)));
  return mean !== 0 && twoSidedP(mean / Math.sqrt(variance / count), count - 1) < ALPHA;
}

/** Shares of runs. */
export interface Rates {
  /** Some set was called better or worse. */
  called: number;
  /** The first set was called better. */
  better: number;
  /** Its interval held the truth. */
  covered: number;
  plainCalled: number;
}

export function simulate(world: World, runs: number, seed: string): Rates {
  const draw = runsOf(world, createRandom(seed));
  const outcomes = Array.from({ length: runs }, (): Record<keyof Rates, boolean> => {
    const tables = draw();
    const estimates = tables.map((table) => estimateUnder(table, world.orderFixed) as Estimate);
    const judged = judgeFamily(estimates, MARGIN);
    const [first] = judged;
    return {
      called: judged.some(({ verdict }) => verdict === "better" || verdict === "worse"),
      better: first?.verdict === "better",
      covered: first !== undefined && first.low <= world.gain && world.gain <= first.high,
      plainCalled: tables.some(plainTestRejects),
    };
  });
  const rate = (key: keyof Rates): number => sum(outcomes.map((outcome) => Number(outcome[key]))) / runs;
  return {
    called: rate("called"),
    better: rate("better"),
    covered: rate("covered"),
    plainCalled: rate("plainCalled"),
  };
}
