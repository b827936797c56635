import type { ModelOptions } from "../models/options.js";
import { endpointModel } from "../models/store/reference.js";
import type { FullJudge } from "./judge.js";

/** The judge that a model reference names. A local model is fetched if need be, but its weights are not loaded. */
export async function openJudge(reference: string, options: ModelOptions = {}): Promise<FullJudge> {
  if (reference === "bm25") return (await import("./bm25.js")).bm25Judge();
  const model = endpointModel(reference);
  if (model) return (await import("./endpoint/judge.js")).openEndpointJudge(reference, model, options);
  const file = await (await import("../models/store/resolve.js")).resolveModel(reference, options);
  return (await import("./local/judge.js")).openLocalJudge(reference, file, options);
}
