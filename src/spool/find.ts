import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { messageOf, UserError } from "../base/errors.js";
import { compareText, isObject } from "../base/values.js";
import { readText } from "../files/text.js";
import type { SpoolFault } from "./read.js";
import { SURFACE_SUFFIX } from "./record.js";

const RECORDS_SUFFIX = /\.jsonl$/i;
const RUN_NAME = /^(\d{4}-\d\d-\d\d)\/(.+)-(\d\d)-(\d\d)-(\d\d)-(\d+)$/;

/** A run's files for one day. Either may be missing. */
export interface SpoolFile {
  stem: string;
  records?: string;
  surface?: string;
  /** What the name says, if it has the format's form. */
  named?: { app: string; pid: number; time: number };
}

/** What a `.surface.json` says of a run. */
export interface ServedSurface {
  set: string;
  /** Equal for runs that showed the same text and schemas; empty if unknown. */
  wording: string;
  /** Original names. */
  tools: string[];
}

function readName(stem: string): SpoolFile["named"] {
  const [, day, app = "", hour, minute, second, pid] =
    RUN_NAME.exec(`${basename(dirname(resolve(stem)))}/${basename(stem)}`) ?? [];
  const time = Date.parse(`${day}T${hour}:${minute}:${second}Z`);
  return Number.isNaN(time) ? undefined : { app, pid: Number(pid), time };
}

/** The spool files in or among `paths`, each once, oldest first. */
export function findSpoolFiles(paths: readonly string[], onFault: (fault: SpoolFault) => void): SpoolFile[] {
  const found = new Map<string, SpoolFile>();
  const visited = new Set<string>();

  function add(path: string, realPath: string): void {
    const isSurface = path.endsWith(SURFACE_SUFFIX);
    const stemOf = (name: string): string =>
      isSurface ? name.slice(0, -SURFACE_SUFFIX.length) : name.replace(RECORDS_SUFFIX, "");
    const stem = stemOf(path);
    const file = found.get(stemOf(realPath)) ?? { stem, named: readName(stem) };
    file[isSurface ? "surface" : "records"] = path;
    found.set(stemOf(realPath), file);
  }

  function visit(path: string, isGiven: boolean): void {
    const realPath = realpathSync(path);
    if (!statSync(realPath).isDirectory()) {
      if (isGiven || RECORDS_SUFFIX.test(path) || path.endsWith(SURFACE_SUFFIX)) add(path, realPath);
      const surface = path.replace(RECORDS_SUFFIX, "") + SURFACE_SUFFIX;
      if (isGiven && existsSync(surface)) add(surface, realpathSync(surface));
      return;
    }
    if (visited.has(realPath)) return;
    visited.add(realPath);
    for (const name of readdirSync(path)) {
      try {
        if (!name.startsWith(".") && name !== "node_modules") visit(join(path, name), false);
      } catch (error) {
        onFault({ file: join(path, name), reason: `cannot be read (${messageOf(error)})` });
      }
    }
  }

  for (const path of paths) {
    if (!existsSync(path)) {
      throw new UserError("no such folder. Name the one that was given to --spool.", { place: { file: path } });
    }
    visit(path, true);
  }
  // A snapshot by itself is a run with no call only if it is named like one.
  return [...found.values()]
    .filter((file) => file.records || file.named)
    .sort((a, b) => (a.named?.time ?? 0) - (b.named?.time ?? 0) || compareText(a.stem, b.stem));
}

export function readServedSurface(file: string, onFault: (fault: SpoolFault) => void): ServedSurface | undefined {
  let snapshot: unknown;
  try {
    snapshot = JSON.parse(readText(file));
  } catch {
    // Reported below, as for any other file that names no set.
  }
  if (!isObject(snapshot) || typeof snapshot.descriptionSet !== "string") {
    onFault({ file, reason: "not a snapshot that names its set" });
    return undefined;
  }
  const tools = (Array.isArray(snapshot.tools) ? snapshot.tools : []).filter(isObject);
  return {
    set: snapshot.descriptionSet,
    wording: [snapshot.descriptionsHash, snapshot.toolsHash].join(""),
    tools: tools.map(({ name, source }) => String((isObject(source) && source.originalName) || name)),
  };
}
