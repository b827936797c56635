// What the commands that run a suite share: which suite, which sets, and which judge.

import { existsSync } from "node:fs";
import { UserError } from "../base/errors.js";
import type { Rerun } from "../bench/results.js";
import { VIEWS, type View } from "../judges/judge.js";
import { EVERY_JUDGE, HOST_JUDGES } from "../judges/references.js";
import { forecastSentence, usageSentence } from "../report/spending.js";
import { openLog } from "../spool/log.js";
import { loadSuite } from "../suite/load.js";
import type { RunOptions } from "../suite/run-suite.js";
import type { Suite, SuiteOverrides } from "../suite/suite.js";
import { splitList } from "../surface/filter.js";
import { type Io, listFlag, parseTimeLimit, say, switchFlag, textFlag } from "./command.js";
import type { ProgressLine } from "./progress.js";

export const DEFAULT_SUITE = "suite.yaml";

export const SUITE_FLAGS = {
  sets: listFlag("The sets, the baseline first, as in a,b"),
  model: listFlag(`The judge: ${EVERY_JUDGE}`),
  view: { ...textFlag("What the model is shown"), choices: VIEWS },
  "tool-choice": { ...textFlag("auto leaves a model free not to call a tool"), choices: ["auto", "required"] },
  orders: textFlag(`How many tool orders each case is tried under; for ${HOST_JUDGES}, how many repeats`),
  cache: { type: "boolean", default: true, description: "Reuse and keep answers; --no-cache does neither" },
  threads: textFlag("Threads for a local model (default: TOOLTRIAL_THREADS, or the free cores)"),
  "base-url": textFlag("The server of an openai: or anthropic: model"),
  "send-key-to": listFlag("Let an API key go to this host, which the suite names"),
  concurrency: textFlag("Requests at once to an agent (default 4)"),
  "request-timeout": textFlag(
    `Seconds allowed for each request to an agent, or of silence from ${HOST_JUDGES} (default 120, or 600 for a sheet)`,
  ),
  "dry-run": switchFlag("Print the requests and tokens that this would spend, less what is cached, and spend none"),
  "max-requests": textFlag("Stop when agents have been sent this many requests"),
} as const;

export interface SuiteFlags
  extends Partial<
    Record<"orders" | "threads" | "base-url" | "concurrency" | "request-timeout" | "max-requests", string>
  > {
  positionals: string[];
  afterDashes: string[];
  sets?: string[];
  model?: string[];
  view?: View;
  base?: string;
  "tool-choice"?: Suite["toolChoice"];
  "send-key-to"?: string[];
  cache: boolean;
}

export function parseCount(given: string | undefined, flag: string, most: number): number | undefined {
  if (given === undefined) return undefined;
  if (/^\d+$/.test(given) && Number(given) >= 1 && Number(given) <= most) return Number(given);
  throw new UserError(`${flag} takes a whole number from 1 to ${most}, not "${given}".`);
}

export function readSuite(flags: SuiteFlags, command: string, more: SuiteOverrides = {}): Suite {
  const [file = existsSync(DEFAULT_SUITE) ? DEFAULT_SUITE : undefined, ...surplus] = flags.positionals;
  if (flags.afterDashes.length) throw new UserError(`${command} takes nothing after "--". The suite names the server.`);
  if (file === undefined || surplus.length) {
    const none = file === undefined ? ` There is no ${DEFAULT_SUITE} here, and "tooltrial init" writes one.` : "";
    throw new UserError(`Name one suite, as in "tooltrial ${command} starter".${none}`);
  }
  return loadSuite(file, {
    sets: flags.sets && splitList(flags.sets),
    models: flags.model && splitList(flags.model),
    view: flags.view,
    orders: parseCount(flags.orders, "--orders", 100),
    toolChoice: flags["tool-choice"],
    baseUrl: flags["base-url"],
    keyHosts: flags["send-key-to"] && splitList(flags["send-key-to"]),
    ...more,
  });
}

export function runOptions(flags: SuiteFlags, io: Io, progress: ProgressLine): RunOptions {
  const sayBetween = (line: string): void => {
    progress.clear();
    say(io, line);
  };
  const maxRequests = parseCount(flags["max-requests"], "--max-requests", 1e9);
  return {
    maxRequests,
    onForecast: (forecast) => sayBetween(forecastSentence(forecast, { maxRequests })),
    onWarnings(warnings) {
      for (const { message } of warnings) sayBetween(`Warning: ${message}`);
    },
    onUsage: (usage) => sayBetween(usageSentence(usage)),
    cache: flags.cache,
    threads: parseCount(flags.threads, "--threads", 1024),
    concurrency: parseCount(flags.concurrency, "--concurrency", 1024),
    requestTimeoutMs: parseTimeLimit(flags["request-timeout"], "--request-timeout"),
    signal: io.signal,
    log: openLog({ stream: io.stderr }),
    onDownload: progress.download,
    onProgress: progress.trials,
  };
}

export function rerunOf({ positionals, sets, model, view, orders, "base-url": url, ...others }: SuiteFlags): Rerun {
  // It is stored with the run, so an address that may hold a secret is left for the user to fill in.
  const baseUrl = url && (/^https?:\/\/[\w.:[\]-]+(\/v\d)?\/?$/.test(url) ? url : "<the same URL>");
  const flags = {
    sets: sets?.join(),
    model: model?.join(),
    view,
    orders,
    base: others.base,
    "base-url": baseUrl,
    "tool-choice": others["tool-choice"],
    "send-key-to": others["send-key-to"]?.join(),
    "max-requests": others["max-requests"],
  };
  return { suite: positionals[0] ?? DEFAULT_SUITE, flags };
}
