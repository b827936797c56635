// A suite's baseline as it was at another commit, and the snapshots that answers need beside them for that.

import { existsSync, readFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { UserError } from "../base/errors.js";
import type { LiveSet } from "../bench/plan.js";
import { readableTool } from "../catalog/readable.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { writeAtomic } from "../files/atomic.js";
import { relativePosix } from "../files/confine.js";
import { commitsSince, exportPaths } from "../files/git.js";
import { makeTemporaryFolder } from "../files/scratch.js";
import { familyOf } from "../judges/references.js";
import { toolFileStem } from "../surface/file-names.js";
import { ORIGINAL } from "../surface/set.js";
import { toJson } from "../text/escape.js";
import { counted } from "../text/format.js";
import type { Suite, SuiteSet } from "./suite.js";

const BASE_SET = "base";
const SNAPSHOT = "surface.json";

export function usesSheets({ models, confirmer }: Suite): boolean {
  return [...models, confirmer].some((entry) => entry && familyOf(entry.reference)?.hasSheets);
}

export async function keepSurface(file: string, tools: ToolDefinition[], instructions?: string): Promise<void> {
  const text = `${toJson({ instructions, tools }, 2)}\n`;
  if (!existsSync(file) || readFileSync(file, "utf8") !== text) await writeAtomic(file, text);
}

/** A live server cannot be started as it was at another commit, so its tools are stored with their answers. */
export async function keepOwnSurface({ source, answers, id }: Suite, sets: LiveSet[]): Promise<void> {
  const catalog = source.surface ? undefined : sets.find(({ savedSet }) => savedSet === undefined)?.surface.catalog;
  if (catalog) await keepSurface(ownSnapshot(answers, id), catalog.tools().map(readableTool), catalog.instructions());
}

const ownSnapshot = (answers: string, suite: string): string => join(answers, `${toolFileStem(suite)}.${SNAPSHOT}`);

/** Lends `work` these paths as they were at `revision`. Each is absent if the commit lacks it. */
export async function atCommit<Result>(
  { source }: Suite,
  revision: string,
  paths: string[],
  work: (exported: string[]) => Promise<Result>,
): Promise<Result> {
  const folder = await makeTemporaryFolder();
  try {
    return await work(exportPaths(revision, source.baseDir, paths, folder));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Lends `work` the suite with one more set in front: its first, as it was at `base`. */
export function withBase<Result>(
  suite: Suite,
  base: string | undefined,
  work: (suite: Suite) => Promise<Result>,
): Promise<Result> {
  if (base === undefined) return work(suite);
  const [, revision = "", named] = /^([^:]*)(?::(.+))?/.exec(base) ?? [];
  const [{ name, surface }] = suite.sets as [SuiteSet];
  const { baseDir } = suite.source;
  const saved = surface ?? suite.source.surface;
  const given = named ? resolve(named) : saved && resolve(baseDir, saved);
  const kept = [ownSnapshot(suite.answers, suite.id), join(baseDir, SNAPSHOT)];
  const snapshots = given ? [given] : newestFirst(revision, baseDir, kept);
  return atCommit(
    suite,
    revision,
    [suite.shippedAnswers ?? suite.answers, suite.descriptions, ...snapshots],
    ([baseAnswers, descriptions = "", ...found]) => {
      const at = found.findIndex((file) => existsSync(file));
      const shown = relativePosix(".", snapshots.at(at) as string);
      const print = `Commit what "tooltrial --print-surface" prints, and name it, as in --base ${revision}:${SNAPSHOT}.`;
      if (at < 0) throw new UserError(`"${revision}" has no ${shown}, so its tools are not known. ${print}`);
      // A snapshot that is named is taken as it is, as the Action takes it.
      const takesSet = !named && !surface && name !== ORIGINAL;
      const hasSet = takesSet && existsSync(join(descriptions, name));
      const baseline: SuiteSet = {
        name: suite.sets.some((set) => set.name === BASE_SET) ? `${BASE_SET} (${revision})` : BASE_SET,
        surface: found[at],
        wording: hasSet ? { descriptions, descriptionSet: name } : undefined,
      };
      const age = given ? 0 : commitsSince(revision, baseDir, snapshots[at] as string);
      const warnings = [...suite.warnings];
      if (takesSet && !hasSet)
        warnings.push({
          code: "base-lacks-set",
          message: `"${revision}" has no set "${name}", so the baseline is the server's own wording there.`,
        });
      if (age > 0) {
        const message = `The baseline's tools are those of ${shown}, which is ${counted(age, "commit")} older than "${revision}". If the server's tools changed in those, run bench there and commit the answers.`;
        warnings.push({ code: "base-snapshot-older", message });
      }
      return work({ ...suite, sets: [baseline, ...suite.sets], baseAnswers, warnings });
    },
  );
}

function newestFirst(revision: string, cwd: string, files: string[]): string[] {
  const ages = new Map(files.map((file) => [file, commitsSince(revision, cwd, file)]));
  return files.toSorted((a, b) => (ages.get(a) ?? 0) - (ages.get(b) ?? 0));
}
