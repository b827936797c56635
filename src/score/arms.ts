import { shareOf } from "../base/tally.js";
import { onCases, type Run, type RunModel, type RunSet, type Trial, WITHHELD } from "../bench/results.js";
import { isSought } from "../bench/searching.js";
import { isByName } from "../judges/host-search/search.js";
import { estimateUnder, type ScoreTable } from "../stats/estimate.js";
import { shareInterval } from "../stats/intervals.js";
import { mean } from "../stats/sample.js";
import { ORIGINAL } from "../surface/set.js";
import { describeBehaviour } from "./behaviour.js";
import { choicesOf, conductOf, confusionsOf, scoreTools } from "./choices.js";
import { caseMeans, type Grid, isScored, layOut } from "./grid.js";
import { decidingFor, isSupported, type Metric, winOf } from "./metrics.js";
import type { Arm, Basis } from "./summary.js";

const MAX_CONFUSIONS = 20;

/** What every part of a summary is worked out from. */
export interface Scoring {
  run: Run;
  grid: Grid;
  metrics: Metric[];
  deciding: Metric;
  baseline: string;
  margin: number;
  /** The ids of the cases that must not be shown. */
  withheld: ReadonlySet<string>;
}

/** A host's search decides on a metric of its own, and only on the requests for our tools. */
export function scoringFor(scoring: Scoring, model: RunModel): Scoring {
  if (!model.search) return scoring;
  const { cases, rivals } = scoring.run.record;
  const run = onCases(
    scoring.run,
    cases.filter((each) => !each.expected?.length || isSought(each, rivals)).filter((each) => !each.relevant),
  );
  const deciding = decidingFor(model, scoring.deciding);
  return { ...scoring, run, grid: layOut(run), metrics: [deciding], deciding };
}

/** Of a host's searches: how many asked by name, and how many of each sort found the tool. */
function describeSearches(trials: Trial[], returns: number): Arm["searches"] {
  const [byName = [], byWords = []] = [true, false].map((wanted) =>
    trials.filter(({ query }) => query !== undefined && isByName(query) === wanted),
  );
  const found = (some: Trial[]): number | undefined =>
    shareOf(some.filter(({ rank = Infinity }) => rank <= returns).length, some.length);
  return {
    byName: shareOf(byName.length, trials.length) ?? 0,
    foundByName: found(byName),
    foundByWords: found(byWords),
  };
}

export function shownIds({ withheld }: Scoring, ids: readonly string[]): string[] {
  return ids.map((id) => (withheld.has(id) ? WITHHELD : id));
}

function meansByOrder(grid: Grid, { values }: ScoreTable): Arm["byOrder"] {
  return grid.orders.flatMap((order, column) => {
    const scores = grid.cases
      .map((_, row) => values[row * grid.orders.length + column] as number)
      .filter((value) => !Number.isNaN(value));
    return scores.length ? [{ order, value: mean(scores) }] : [];
  });
}

export function metricsFor({ metrics, run }: Scoring, model: RunModel): Metric[] {
  return metrics.filter((metric) => isSupported(metric, model, run.trials));
}

function folderOf({ name, files = {} }: RunSet): string | undefined {
  const [file] = Object.values(files);
  return file && name !== ORIGINAL ? file.replace(/[/\\][^/\\]*$/, "") : undefined;
}

function basisOf({ grid, deciding }: Scoring, model: RunModel, set: RunSet): Basis | undefined {
  const cells = grid.cells(model.name, set.name);
  const table = grid.scores(cells, deciding);
  const estimate = estimateUnder(table, model.orderFixed);
  if (!estimate) return undefined;
  const leftOut = new Set(set.leftOut);
  const answered = new Set(cells.flatMap((trial) => (isScored(trial) ? trial.case : [])));
  const hasFailed = (cell: number): boolean => cells[cell]?.error !== undefined && deciding.covers(grid.caseAt(cell));
  const values = table.values.map((value, cell) => (hasFailed(cell) ? 0 : value));
  const wins = caseMeans(grid.scores(cells, winOf(deciding)));
  return {
    groups: estimate.groupMeans.length,
    unanswered: grid.cases.filter((each) => deciding.covers(each) && !leftOut.has(each.id) && !answered.has(each.id))
      .length,
    oneOrder: estimate.oneOrder ?? false,
    floor: estimateUnder({ ...table, values })?.mean ?? 0,
    sureGroups: new Set(grid.groupOf.filter((_, row) => wins[row] === 1)).size,
  };
}

export function describeArm(scoring: Scoring, model: RunModel, set: RunSet): Arm {
  const { run, grid, deciding } = scoring;
  const cells = grid.cells(model.name, set.name);
  const trials = cells.filter((trial) => trial !== undefined);
  const choices = model.search ? [] : choicesOf(grid, cells);
  const rivals = new Set(run.record.rivals);
  const episodes = run.episodes.filter((episode) => episode.model === model.name && episode.set === set.name);
  const behaviour = describeBehaviour(episodes, set);
  // What a model types echoes the request.
  if (episodes.some((episode) => scoring.withheld.has(episode.case))) {
    for (const use of behaviour?.parameters ?? []) use.values = [];
  }
  return {
    model: model.name,
    set: set.name,
    cases: new Set(trials.map((trial) => trial.case)).size,
    trials: trials.length,
    errors: trials.filter((trial) => trial.error !== undefined).length,
    descriptionTokens: new Map(Object.entries(model.descriptionTokens)).get(set.name) ?? null,
    surfaceTokens: set.surfaceTokens,
    folder: folderOf(set),
    metrics: Object.fromEntries(
      metricsFor(scoring, model).flatMap((metric) => {
        const estimate = estimateUnder(grid.scores(cells, metric), model.orderFixed);
        return estimate ? [[metric.name, shareInterval(estimate)]] : [];
      }),
    ),
    basis: basisOf(scoring, model, set),
    byOrder: meansByOrder(grid, grid.scores(cells, deciding)),
    tools: scoreTools(choices),
    confusions: confusionsOf(choices.filter((choice) => !choice.right)).slice(0, MAX_CONFUSIONS),
    rivalShare: rivals.size
      ? shareOf(choices.filter(({ chosen }) => rivals.has(chosen)).length, choices.length)
      : undefined,
    behaviour,
    searches: model.search && describeSearches(trials, model.search.returns),
    // A sheet shows only a choice, and nothing of how a model would go about it.
    conduct: model.readings ? undefined : conductOf(grid, cells, rivals),
  };
}
