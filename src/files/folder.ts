// Changes several files of a folder as one, and leaves its other files alone.

import { existsSync, lstatSync, mkdirSync, readdirSync, renameSync, rmdirSync, rmSync } from "node:fs";
import { rm, rmdir } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { messageOf, UserError } from "../base/errors.js";
import { isDiskFull, writeAtomic, writeFault } from "./atomic.js";
import { scratchPath, sweepScratch, unlessRefused } from "./scratch.js";

const LOCK = ".tooltrial.lock";

export interface Scratch {
  /** The folder does not exist until something is written into it. */
  path: string;
  /** Also removes the parent folders that did not exist before, if they are empty. */
  remove(): Promise<void>;
}

/** A hidden folder inside `folder`, from which files can be renamed into place. */
export function scratchIn(folder: string): Scratch {
  const path = scratchPath(folder);
  const absent: string[] = [];
  for (let above = resolve(folder); !existsSync(above) && above !== dirname(above); above = dirname(above))
    absent.push(above);
  return {
    path,
    async remove() {
      // Tidying must not hide the error that led here. A folder that another run has begun to fill stays.
      await rm(path, { recursive: true, force: true }).catch(() => {});
      for (const above of absent) await rmdir(above).catch(() => {});
    },
  };
}

/** Sweeps each folder in `parent`, and removes those that held nothing but what a killed run left. */
export function sweepFoldersIn(parent: string): void {
  for (const name of unlessRefused(() => readdirSync(parent)) ?? []) {
    const folder = join(parent, name);
    if (!sweepScratch(folder)) continue;
    unlessRefused(() => {
      // A live run that holds the lock also has a scratch folder here. With none left, the lock is a dead run's.
      if (readdirSync(folder).some((each) => each.startsWith(".tooltrial-"))) return;
      rmSync(join(folder, LOCK), { recursive: true, force: true });
      rmdirSync(folder);
    });
  }
}

/** Writes into `aside` what is meant for `folder`. A failure names the file as it would have been there. */
export async function writeAside(
  aside: string,
  folder: string,
  files: ReadonlyMap<string, string | Uint8Array>,
): Promise<void> {
  for (const [name, content] of files) {
    await writeAtomic(join(aside, name), content).catch((cause: unknown) => {
      throw new Error(`${join(folder, name)}: ${writeFault(cause)}`, { cause });
    });
  }
}

function refuseFolders(folder: string, names: readonly string[]): void {
  const taken = names.find((name) => lstatSync(join(folder, name), { throwIfNoEntry: false })?.isDirectory());
  if (taken) throw new Error(`${join(folder, taken)} is a folder`);
}

function cannotWrite(folder: string, cause: unknown): UserError {
  return new UserError(`The results cannot be written to ${folder} (${messageOf(cause)}). Give --out another folder.`, {
    cause,
  });
}

/**
 * Finds, before anything is spent, that these files could not be written. It leaves nothing behind. A full disk does
 * not throw, but gives `false`: a verdict can still be printed.
 */
export async function checkWritable(folder: string, names: readonly string[]): Promise<boolean> {
  const scratch = scratchIn(folder);
  try {
    await writeAtomic(join(scratch.path, "probe"), "probe");
    refuseFolders(folder, names);
    return true;
  } catch (cause) {
    if (isDiskFull(cause)) return false;
    throw cannotWrite(folder, new Error(writeFault(cause), { cause }));
  } finally {
    await scratch.remove();
  }
}

/** Makes all of the moves or, by undoing them, none. It is synchronous, so that Ctrl-C cannot stop it halfway. */
function moveAll(moves: [from: string, to: string][]): void {
  const made: typeof moves = [];
  try {
    for (const [from, to] of moves) {
      mkdirSync(dirname(to), { recursive: true });
      renameSync(from, to);
      made.unshift([to, from]);
    }
  } catch (error) {
    for (const [from, to] of made) renameSync(from, to);
    throw error;
  }
}

/**
 * Locks the folder, removes the files that `outdated` then names, and puts `files` in place. Old and new files never mix.
 * The first of `files` is removed first and written last, so a reader that finds it knows that the others are there.
 */
export async function replaceFiles(
  folder: string,
  files: ReadonlyMap<string, string | Uint8Array>,
  outdated: () => string[] = () => [],
): Promise<void> {
  const scratch = scratchIn(folder);
  const [fresh, old] = [join(scratch.path, "new"), join(scratch.path, "old")];
  try {
    await writeAside(fresh, folder, files);
    const { lock } = await import("proper-lockfile");
    const lockfilePath = join(folder, LOCK);
    const release = await lock(folder, { lockfilePath, retries: { retries: 150, factor: 1, minTimeout: 100 } });
    try {
      const leaving = [...new Set([...files.keys(), ...outdated()])].filter((name) => existsSync(join(folder, name)));
      refuseFolders(folder, leaving);
      moveAll([
        ...leaving.map((name): [string, string] => [join(folder, name), join(old, name)]),
        ...[...files.keys()].reverse().map((name): [string, string] => [join(fresh, name), join(folder, name)]),
      ]);
    } finally {
      await release();
    }
  } catch (cause) {
    throw cannotWrite(folder, cause);
  } finally {
    await scratch.remove();
  }
}
