import { UserError } from "../base/errors.js";
import { groupBy } from "../base/tally.js";
import { compareText } from "../base/values.js";
import {
  type Episode,
  missingShards,
  type Run,
  type RunCost,
  type RunRecord,
  shardsIn,
  type Trial,
  type Warning,
} from "../bench/results.js";
import { canonicalJson } from "../files/json.js";
import { addUsage, noUsage } from "../models/spending.js";
import { sum } from "../stats/sample.js";
import { counted, listed } from "../text/format.js";

export interface StoredRun extends Run {
  /** Where it was read from. */
  source: string;
}

export function trialKey({ model, set, case: id, order }: Trial | Episode): string {
  return `${model}\0${set}\0${id}\0${order}`;
}

function distinct<T>(items: readonly T[]): T[] {
  return [...new Map(items.map((item) => [canonicalJson(item), item])).values()];
}

function mergeRecords(runs: readonly StoredRun[], repeats: Warning[]): RunRecord {
  const records = runs.map((run) => run.record);
  const { shard: _shard, shards: _shards, ...first } = records[0] as RunRecord;
  const shards = distinct(records.flatMap(shardsIn));
  const costs = distinct(records.map((record) => ({ ...record.cost, of: shardsIn(record), at: record.startedAt })));
  const total = (field: Exclude<keyof RunCost, "usage">): number => sum(costs.map((cost) => cost[field] ?? 0));
  const controlTrials = records.flatMap((record) => record.controlTrials ?? []);
  const spent = costs.flatMap((cost) => cost.usage ?? []);
  const byModel = [...groupBy(spent, ({ model }) => model)];
  const usage = byModel.map(([model, parts]) => ({ model, ...parts.reduce((a, b) => addUsage(a, b), noUsage()) }));
  return {
    ...first,
    models: first.models.map((model, at) => {
      const answeredBy = distinct(records.flatMap(({ models }) => models[at]?.answeredBy ?? []));
      return answeredBy.length ? { ...model, answeredBy } : model;
    }),
    rivals: distinct(records.flatMap(({ rivals }) => rivals)),
    controlTrials: controlTrials.length
      ? [...new Map(controlTrials.map((each) => [trialKey(each), each])).values()]
      : undefined,
    ...(missingShards({ shards }).length ? { shards } : {}),
    startedAt: records.map((record) => record.startedAt).sort()[0] as string,
    warnings: distinct([...records.flatMap((record) => record.warnings), ...repeats]),
    cost: {
      seconds: total("seconds"),
      tokensEvaluated: total("tokensEvaluated"),
      cachedTrials: total("cachedTrials"),
      controlTokens: total("controlTokens") || undefined,
      usage: usage.length ? usage : undefined,
    },
  };
}

/** Shards of one run as one run, whatever their order. Of a repeated trial it keeps the latest that did not fail. */
export function mergeShards(given: readonly StoredRun[]): Run {
  const indexOf = ({ record }: Run): number => shardsIn(record)[0]?.index ?? 0;
  const runs = given.toSorted(
    (a, b) =>
      indexOf(a) - indexOf(b) || compareText(a.record.startedAt, b.record.startedAt) || compareText(a.source, b.source),
  );
  const first = given[0] as StoredRun;
  const foreign = given.find(({ record }) => record.planHash !== first.record.planHash);
  if (foreign) {
    throw new UserError(
      `this is not a shard of the same run as ${first.source}: their cases, sets, models or settings differ. ` +
        "Report on each by itself, or run every shard from the same files.",
      { place: { file: foreign.source } },
    );
  }

  const kept = new Map<string, { trial: Trial; run: StoredRun }>();
  const repeating = new Set<string>();
  let repeats = 0;
  for (const run of runs) {
    for (const trial of run.trials) {
      const earlier = kept.get(trialKey(trial));
      if (earlier) {
        repeats++;
        repeating.add(earlier.run.source).add(run.source);
      }
      if (!earlier || earlier.trial.error !== undefined || trial.error === undefined)
        kept.set(trialKey(trial), { trial, run });
    }
  }
  const message = `Shards are repeated (${listed([...repeating])}): ${counted(repeats, "trial")} given again. Each counts once.`;
  return {
    record: mergeRecords(runs, repeats ? [{ code: "repeated-shards", message }] : []),
    trials: [...kept.values()].map(({ trial }) => trial),
    episodes: runs.flatMap((run) => run.episodes.filter((episode) => kept.get(trialKey(episode))?.run === run)),
  };
}
