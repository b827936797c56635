import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Place, UserError } from "../base/errors.js";
import { isObject } from "../base/values.js";
import { type Episode, RUN_SCHEMA, type Run, type RunRecord, type Trial } from "../bench/results.js";
import type { JsonSchema } from "../catalog/tool.js";
import { findSchemaFault } from "../catalog/validate.js";
import { parseJson } from "../files/json.js";
import { readText } from "../files/text.js";
import { familyOfName } from "../judges/references.js";
import { surfaceTokens } from "../models/tokens.js";
import { bareRun, distinctTrials } from "./bare.js";
import { mergeShards, type StoredRun } from "./shards.js";
import { EPISODE_SHAPE, RECORD_SHAPE } from "./stored-shapes.js";
import { type ReadOptions, readTrials, type TrialsFile } from "./trials-csv.js";
import { RUN_FILES } from "./write-run.js";

/** Enough for `reports/<suite>/<time>` inside a folder of CI artifacts. */
const SEARCH_DEPTH = 4;

function searchFolder(folder: string, depth: number): string[] {
  const file = join(folder, RUN_FILES.trials);
  if (existsSync(file)) return [file];
  if (depth === 0) return [];
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !/^\.|^node_modules$/.test(entry.name))
    .flatMap((entry) => searchFolder(join(folder, entry.name), depth - 1))
    .sort();
}

/** The files of trials that these paths stand for: a file, a run's folder, or a folder that holds shards' folders. */
export function findTrialFiles(paths: readonly string[]): string[] {
  return paths.flatMap((path) => {
    if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
      if (!/\.(jsonl?|html|md)$/i.test(path)) return [path];
      throw new UserError(`this holds no trials. Name the run's folder, or its ${RUN_FILES.trials}.`, {
        place: { file: path },
      });
    }
    const found = searchFolder(path, SEARCH_DEPTH);
    if (found.length) return found;
    throw new UserError(`there is no ${RUN_FILES.trials} here. Name a folder that tooltrial bench wrote.`, {
      place: { file: path },
    });
  });
}

async function checked<T>(value: unknown, shape: JsonSchema, place: Place): Promise<T> {
  const fault = await findSchemaFault(shape, value);
  if (fault) throw new UserError(`${fault}. Restore this file, or remove it to score the trials alone.`, { place });
  return value as T;
}

async function readRecord(file: string): Promise<RunRecord> {
  const json = parseJson(readText(file), file);
  if (isObject(json) && String(json.schema).startsWith("tooltrial/run/") && json.schema !== RUN_SCHEMA) {
    throw new UserError(`the format "${json.schema}" is newer than this program. Upgrade tooltrial.`, {
      place: { file },
    });
  }
  return completed(await checked(json, RECORD_SHAPE, { file }));
}

/** Works out what a record of an earlier release does not state. */
async function completed(record: RunRecord): Promise<RunRecord> {
  const tools = Math.max(...record.sets.map((set) => Object.keys(set.tools).length)) + record.rivals.length;
  const hasFewTools =
    tools > 0 && tools <= Math.min(2, record.orders) && !record.cases.some(({ ownTools }) => ownTools);
  for (const model of record.models) {
    model.orderFixed ??=
      hasFewTools || Boolean(model.host) || (model.kind ?? familyOfName(model.name)?.kind) === "search";
  }
  if (record.sets.some((set) => set.surfaceTokens !== undefined)) return record;
  for (const set of record.sets) {
    const tools = Object.values(set.tools);
    if (tools.length) set.surfaceTokens = await surfaceTokens(tools, set.instructions);
  }
  for (const model of record.models) {
    if (model.name.startsWith("openai:")) model.rankDepth ??= Math.max(...record.k);
    model.kind ??= familyOfName(model.name)?.kind;
    if (model.name === "bm25") model.ignoresInstructions = true;
  }
  return record;
}

async function readEpisodes(file: string): Promise<Episode[]> {
  if (!existsSync(file)) return [];
  const episodes: Episode[] = [];
  for (const [index, text] of readText(file).split("\n").entries()) {
    const line = index + 1;
    if (text.trim()) episodes.push(await checked(parseJson(text, file, line), EPISODE_SHAPE, { file, line }));
  }
  return episodes;
}

function checkTrialsBelong({ file, trials, lines }: TrialsFile, record: RunRecord): void {
  const [models, sets] = [record.models, record.sets].map((each) => new Set(each.map(({ name }) => name)));
  const groups = new Map(record.cases.map(({ id, group }) => [id, group.trim()]));
  const orders = new Map(
    record.models.map(({ name, search, readings }) => [name, search ? Infinity : (readings ?? record.orders)]),
  );
  const known: [keyof Trial, (trial: Trial) => boolean | undefined][] = [
    ["model", ({ model }) => models?.has(model)],
    ["set", ({ set }) => sets?.has(set)],
    ["case", (trial) => groups.has(trial.case)],
    ["order", ({ model, order }) => !(order >= (orders.get(model) ?? 0))],
    // A file without the column has each case as its own group.
    ["group", (trial) => [trial.case, groups.get(trial.case)].includes(trial.group)],
  ];
  for (const [column, fits] of known) {
    const index = trials.findIndex((trial) => !fits(trial));
    if (index < 0) continue;
    throw new UserError(
      `the ${column} "${trials[index]?.[column]}" is not in the ${RUN_FILES.record} beside this file. ` +
        "To score edited trials alone, give the file another name.",
      { place: { file, line: lines[index] } },
    );
  }
}

function hasRecord(file: string): boolean {
  return basename(file) === RUN_FILES.trials && existsSync(join(dirname(file), RUN_FILES.record));
}

async function readStored(file: string, options: ReadOptions): Promise<StoredRun> {
  const source = dirname(file);
  const record = await readRecord(join(source, RUN_FILES.record));
  const table = await readTrials(file, options);
  checkTrialsBelong(table, record);
  return {
    source,
    record,
    trials: distinctTrials([table]),
    episodes: await readEpisodes(join(source, RUN_FILES.episodes)),
  };
}

/** Reads runs' folders or bare `trials.csv` files, and merges them as shards of one run. */
export async function readRun(paths: readonly string[], options: ReadOptions = {}): Promise<Run> {
  const files = findTrialFiles(paths);
  if (!files.some(hasRecord)) {
    const tables: TrialsFile[] = [];
    for (const file of files) tables.push(await readTrials(file, options));
    return bareRun(tables);
  }
  const bare = files.find((file) => !hasRecord(file));
  if (bare) {
    await readTrials(bare, options);
    throw new UserError(
      `there is no ${RUN_FILES.record} for these trials, so they cannot be merged with ${files.find(hasRecord)}. ` +
        "Give every shard's whole folder.",
      { place: { file: bare } },
    );
  }
  const runs: StoredRun[] = [];
  for (const file of files) runs.push(await readStored(file, options));
  const [{ record, trials, episodes }] = runs as [StoredRun];
  return runs.length === 1 ? { record, trials, episodes } : mergeShards(runs);
}
