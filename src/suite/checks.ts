// Checks of a suite that need its sources to be running.

import { existsSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { UserError } from "../base/errors.js";
import { suggestName } from "../base/suggest.js";
import type { Case } from "../bench/cases.js";
import { mayCall } from "../bench/episode.js";
import { normaliseItem } from "../bench/items.js";
import type { OpenSet } from "../bench/plan.js";
import { isInside, relativePosix } from "../files/confine.js";
import { NONE_TOOL } from "../judges/judge.js";
import { assertPatternsMatch } from "../surface/filter.js";
import { SAVED_SURFACE_PROVIDER } from "../surface/saved.js";
import { spoilsComparison } from "../surface/set.js";
import { formatProblem } from "../surface/surface.js";
import type { OpenSets } from "./open-sets.js";
import type { Suite } from "./suite.js";

/** The tools that cases are checked against. */
type KnownTools = Pick<OpenSets, "knownTools" | "rivals"> & { sets: readonly OpenSet[] };

/** The names that a case may expect. */
export function expectableNames(testCase: Case, { knownTools, rivals }: KnownTools): string[] {
  const ours = testCase.tools?.map((tool) => tool.name) ?? knownTools;
  return [...ours, ...rivals.map((tool) => tool.name), NONE_TOOL.name];
}

export function checkExpected(testCase: Case, open: KnownTools): void {
  const { expected, place } = testCase;
  const known = expectableNames(testCase, open);
  const unknown = expected?.find((name) => !known.includes(name));
  if (unknown === undefined) return;
  const renamed = open.sets.flatMap(({ tools }) => tools).find((tool) => tool.definition.name === unknown);
  const remedy = renamed ? `Cases keep the original name, "${renamed.originalName}".` : suggestName(unknown, known);
  throw new UserError(`this case expects "${unknown}", and there is no such tool. ${remedy}`, { place });
}

/** The folders that the suite's tools can read, as far as we can tell. */
export function reachableFolders({ source }: Suite, { sets }: OpenSets): string[] {
  const scopes = sets.flatMap(({ surface }) => surface.catalog.providers.flatMap((provider) => provider.scope ?? []));
  const serverFolder = resolve(source.baseDir, source.cwd ?? ".");
  const serverArguments = Array.isArray(source.server) ? source.server.slice(1) : [];
  return [...scopes.filter(isAbsolute), ...serverArguments.map((argument) => resolve(serverFolder, argument))]
    .filter((path) => existsSync(path))
    .map((path) => realpathSync(path));
}

function checkAnswersHidden(cases: Case[], folders: string[]): void {
  for (const file of new Set(cases.map(({ place }) => place.file))) {
    const folder = folders.find((each) => isInside(each, realpathSync(file)));
    if (folder === undefined) continue;
    const message = `the tools can read ${folder}, so the model could find the answers here. Move this file out of it.`;
    throw new UserError(message, { place: { file } });
  }
}

function checkRelevantExist(cases: Case[], root: string): void {
  // Spelt any other way, a file could never match what the tools return.
  const isFileFromRoot = (given: string): boolean => {
    const path = normaliseItem(given, [root]);
    const file = resolve(root, path);
    const isFile = existsSync(file) && statSync(file).isFile();
    return isFile && isInside(root, file) && relativePosix(root, file) === path;
  };
  for (const { relevant = [], place } of cases) {
    const missing = relevant.find((path) => !isFileFromRoot(path));
    if (missing === undefined) continue;
    const remedy = 'Give a file\'s plain path from the root, or say under "items" how to read ids out of results.';
    throw new UserError(`the relevant file "${missing}" is not in ${root}. ${remedy}`, { place });
  }
}

function checkEpisodes(suite: Suite, open: OpenSets, cases: Case[]): void {
  const place = cases[0]?.place;
  const sets = open.sets.map(({ set }) => set);
  assertPatternsMatch(suite.allow, open.knownTools, { place: suite.placeOf("allow"), sets });
  const ruled = suite.items.map((rule) => rule.tools);
  assertPatternsMatch(ruled, open.knownTools, { place: suite.placeOf("items"), sets });
  const providers = open.sets.flatMap(({ surface }) => surface.catalog.providers);
  if (providers.some(({ name }) => name === SAVED_SURFACE_PROVIDER)) {
    const remedy = 'Name a live source with "root", "server" or "providers".';
    const fault = 'a case with "relevant" calls tools, and a saved surface cannot be called.';
    throw new UserError(`${fault} ${remedy}`, { place });
  }
  const idle = open.sets.find(({ surface }) => !surface.tools().some((tool) => mayCall(tool, suite.allow)));
  if (idle) {
    const remedy = 'List the tools that are safe to call under "allow".';
    throw new UserError(`no tool of the set "${idle.name}" is marked read-only. ${remedy}`, { place });
  }
  checkAnswersHidden(cases, reachableFolders(suite, open));
  const root = providers[0]?.scope;
  if (root && suite.items.length === 0 && providers.every(({ name }) => name === "workspace")) {
    checkRelevantExist(cases, root);
  }
}

/** Refuses, before any model is fetched, a run whose result would mislead. */
export function checkSuite(suite: Suite, open: OpenSets): void {
  const faults = open.problems.filter(spoilsComparison);
  if (faults.length) throw new UserError(faults.map(formatProblem).join("\n"));
  for (const testCase of suite.cases) checkExpected(testCase, open);
  const episodes = suite.cases.filter(({ relevant }) => relevant);
  if (episodes.length) checkEpisodes(suite, open, episodes);
}
