import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { dirname, join } from "node:path";
import { UserError } from "../../catalog/errors.js";

function read(file: string): string {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return "";
  }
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

/** More threads than cores is far slower than fewer, since each waits for the others at every step. */
export function threadCount(wanted?: number, mathCores = Infinity): number {
  const text = wanted ?? process.env.TOOLTRIAL_THREADS;
  if (text === undefined || text === "") {
    return Math.max(1, Math.floor(Math.min(mathCores, availableParallelism(), cgroupCores())));
  }
  const threads = Number(text);
  if (Number.isInteger(threads) && threads >= 1 && threads <= 512) return threads;
  const setting = wanted === undefined ? "TOOLTRIAL_THREADS" : "The number of threads";
  throw new UserError(`${setting} is "${text}". Give a whole number from 1 to 512.`);
}
