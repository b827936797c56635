// GitHub shares a cache with every pull request only if the default branch saved it. A run there often has no change to
// measure, so it must fetch the models without a benchmark.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { isUserError, messageOf } from "../../base/errors.js";
import { cacheFolder } from "../../files/locations.js";
import { isReal } from "../../judges/judge.js";
import { familyOf, openJudge, reachesEndpoint } from "../../judges/references.js";
import { loadSuite } from "../../suite/load.js";
import type { ModelEntry } from "../../suite/suite.js";
import { splitList } from "../../surface/filter.js";
import { annotate, input, setOutputs, variable } from "./workflow.js";

/** What these save serves only their own later runs, which is not worth a download. */
const UNSHARED_EVENTS = ["pull_request", "merge_group"];

function localModels(): ModelEntry[] {
  const [file, model] = [input("suite"), input("model")];
  const models = file ? loadSuite(file, { models: model === undefined ? undefined : splitList([model]) }).models : [];
  return models.filter(
    ({ reference }) => !isReal(familyOf(reference)?.kind) && reference !== "bm25" && !reachesEndpoint(reference),
  );
}

/** A suite that cannot be read needs none, and the review says what is wrong with it. */
export function sayIfRuntimeIsNeeded(): void {
  try {
    if (localModels().length) process.stdout.write("needed\n");
  } catch (error) {
    if (!isUserError(error)) throw error;
  }
}

/** Says whether the store is whole and worth saving. It never fails the job, since a cache only saves time. */
export async function prepareModels(): Promise<void> {
  if (!process.env.VERDICT) {
    if (UNSHARED_EVENTS.includes(variable("GITHUB_EVENT_NAME"))) return;
    try {
      for (const { reference, baseDir } of localModels()) await (await openJudge(reference, { baseDir })).close();
    } catch (error) {
      annotate("warning", `The models were not cached for later pull requests: ${messageOf(error)}`);
      return;
    }
  }
  setOutputs({ save: String(existsSync(join(cacheFolder(), "models"))) });
}
