import { maskSecrets } from "../../base/secrets.js";
import { compareText } from "../../base/values.js";
import { type CsvCell, formatCsv } from "../../text/csv.js";
import type { ServingRun } from "./runs.js";
import type { Call, Traffic } from "./traffic.js";

type Columns<Row> = Record<string, (row: Row) => CsvCell>;

const CALL_COLUMNS: Columns<Call> = {
  set: ({ run }) => run.set,
  run: ({ run }) => run.file,
  at: ({ record }) => new Date(record.at).toISOString(),
  tool: ({ record }) => record.tool,
  outcome: ({ record }) => record.outcome,
  retry: ({ isRetry }) => isRetry,
  serverMs: ({ record }) => record.serverMs,
  responseChars: ({ record }) => record.responseChars,
  tokens: ({ record }) => (record.tokens.captured ? record.tokens.value : undefined),
  app: ({ run }) => run.app,
  pid: ({ run }) => run.pid,
  machine: ({ record }) => record.emitter.machine,
  transport: ({ record }) => record.caller.transport,
  clientName: ({ record }) => record.caller.clientName.value,
  clientVersion: ({ record }) => record.caller.clientVersion.value,
  model: ({ record }) => record.caller.model.value,
  leg: ({ record }) => record.correlation.leg.value,
  phase: ({ record }) => record.correlation.phase.value,
  scope: ({ record }) => record.scope,
  // Another writer may not have masked them.
  argumentsJson: ({ record }) => maskSecrets(record.argumentsJson),
  error: ({ record }) => maskSecrets(record.error),
};

const RUN_COLUMNS: Columns<ServingRun> = {
  set: (run) => run.set,
  run: (run) => run.file,
  start: (run) => new Date(run.start).toISOString(),
  app: (run) => run.app,
  pid: (run) => run.pid,
  machine: (run) => run.machine,
  calls: (run) => run.calls,
  refused: (run) => run.refused,
  errors: (run) => run.errors,
  retries: (run) => (run.isShared ? undefined : run.retries),
  totalResponseChars: (run) => run.responseChars,
  totalServerMs: (run) => Number(run.serverMs.toFixed(3)),
};

function formatRows<Row>(columns: Columns<Row>, rows: readonly Row[]): string {
  const cells = Object.values(columns);
  return formatCsv(rows.map((row) => cells.map((cell) => cell(row))));
}

/** A row for each call, made as `traffic` is read. */
export async function* callsCsv(traffic: Traffic): AsyncGenerator<string> {
  yield formatCsv([Object.keys(CALL_COLUMNS)]);
  for await (const calls of traffic.read()) if (calls.length > 0) yield formatRows(CALL_COLUMNS, calls);
}

/** A row for each run of traffic that has been read, those with no call included. */
export function* runsCsv({ sets }: Traffic): Generator<string> {
  const tools = new Set([...sets.values()].flatMap((set) => [...set.tools.keys()]));
  const columns = { ...RUN_COLUMNS };
  for (const tool of [...tools].sort(compareText)) columns[`calls:${tool}`] = (run) => run.toolCalls.get(tool) ?? 0;
  yield formatCsv([Object.keys(columns)]);
  const runs = [...sets.values()].flatMap((set) => set.runs).sort((a, b) => a.start - b.start);
  for (const run of runs) yield formatRows(columns, [run]);
}
