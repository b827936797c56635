import { readFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { dirname, join } from "node:path";
import { UserError } from "../../base/errors.js";
import { unlessRefused } from "../../files/scratch.js";

function read(file: string): string {
  return unlessRefused(() => readFileSync(file, "utf8")) ?? "";
}

function quotaIn(folder: string): number {
  const [quota, period] = (
    read(join(folder, "cpu.max")) ||
    `${read(join(folder, "cpu.cfs_quota_us"))} ${read(join(folder, "cpu.cfs_period_us"))}`
  ).split(/\s+/);
  const cores = Number(quota) / Number(period);
  return cores > 0 ? cores : Infinity;
}

/** The cores that Linux control groups (v1 or v2) allow this process, which Node 20 does not count. */
export function cgroupCores(root = "/"): number {
  const groups = read(join(root, "proc/self/cgroup")).matchAll(/^\d+:((?:\w+,)*cpu(?:,\w+)*|):(\/.*)$/gm);
  let cores = Infinity;
  for (const [, controllers = "", group = "/"] of groups) {
    // A parent's limit binds too, and a container sees its own group at the top.
    for (let path = group; ; path = dirname(path)) {
      cores = Math.min(cores, quotaIn(join(root, "sys/fs/cgroup", controllers, path)));
      if (path === dirname(path)) break;
    }
  }
  return cores;
}

/** The number of threads that the caller or `TOOLTRIAL_THREADS` asks for, if any. */
export function chosenThreads(wanted?: number): number | undefined {
  const text = wanted ?? process.env.TOOLTRIAL_THREADS;
  if (text === undefined || text === "") return undefined;
  const threads = Number(text);
  if (Number.isInteger(threads) && threads >= 1 && threads <= 512) return threads;
  const setting = wanted === undefined ? "TOOLTRIAL_THREADS" : "The number of threads";
  throw new UserError(`${setting} is "${text}". Give a whole number from 1 to 512.`);
}

/** The cores that suit arithmetic and that this process may use. */
export function usableCores(mathCores: number): number {
  return Math.max(1, Math.floor(Math.min(mathCores, availableParallelism(), cgroupCores())));
}

/** The time that cores have spent idle or on this process, which is the time that was ours to use. */
function availableMs(): number {
  const { user, system } = process.cpuUsage();
  const cores = cpus();
  return cores.length === 0 ? Number.NaN : cores.reduce((sum, { times }) => sum + times.idle, (user + system) / 1000);
}

const WINDOW_MS = 1000;
/** A core counts as free when this much of it is. */
const NEARLY_WHOLE = 0.88;

/**
 * Returns a function that says how many cores other programs have left free of late. llama.cpp's threads spin while they
 * wait for each other at every step, so one thread too many is several times slower than one too few.
 */
export function watchFreeCores(read = { availableMs, nowMs: () => performance.now() }): () => number {
  let [since, availableThen, free] = [read.nowMs(), read.availableMs(), Infinity];
  return () => {
    const now = read.nowMs();
    if (now - since < WINDOW_MS) return free;
    const available = read.availableMs();
    const cores = (available - availableThen) / (now - since);
    [since, availableThen] = [now, available];
    if (cores > 0) free = Math.max(1, Math.floor(cores / NEARLY_WHOLE));
    return free;
  };
}

/** For work whose threads are fixed from its start. */
export function threadCount(): number {
  return chosenThreads() ?? usableCores(Infinity);
}
