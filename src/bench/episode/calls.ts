import { createBridge } from "../../bridge/bridge.js";
import { resultText } from "../../catalog/results.js";
import { findSchemaFault } from "../../catalog/validate.js";
import type { WrittenCall } from "../../judges/judge.js";
import { nameMatcher } from "../../surface/filter.js";
import type { SurfaceTool } from "../../surface/reword.js";
import type { Bench, Job } from "../job.js";
import type { EpisodeCall } from "../results.js";
import { normaliseItem, readItems } from "./items.js";

/** A model that is being measured may call only what is marked read-only, or what the suite allows by name. */
export function mayCall({ definition, originalName }: SurfaceTool, allow: readonly string[]): boolean {
  return definition.annotations?.readOnlyHint === true || nameMatcher(allow)(originalName);
}

/** A written call as the transcript shows it, before anything is run. */
export async function describeCall({ block }: Job, call: WrittenCall): Promise<EpisodeCall> {
  const tool = block.tools.find(({ definition }) => definition.name === call.name);
  const valid =
    tool !== undefined &&
    call.arguments !== undefined &&
    // A schema that cannot be compiled is the server's to judge.
    !(await findSchemaFault(tool.definition.inputSchema, structuredClone(call.arguments)).catch(() => undefined));
  return {
    tool: tool?.originalName ?? call.name,
    arguments: call.arguments,
    argumentsText: call.argumentsText,
    valid,
    outcome: "unrun",
    result: "",
    resultChars: 0,
    items: [],
  };
}

/** Runs a call through the bridge if it may be run. `result` is the whole text. */
export async function makeCall(bench: Bench, job: Job, written: WrittenCall, step: number): Promise<EpisodeCall> {
  const { settings, signal } = bench;
  const { block, testCase } = job;
  const { surface } = block;
  const call = await describeCall(job, written);
  const refuse = (result: string): EpisodeCall => ({ ...call, outcome: "refused", result, resultChars: result.length });

  const tool = surface?.tools().find(({ definition }) => definition.name === written.name);
  if (!surface || !tool || !mayCall(tool, settings.allow))
    return refuse(`"${written.name}" may not be called here. Use another tool.`);
  if (!written.arguments) return refuse("The arguments were not a whole JSON object.");

  const bridge = createBridge(surface, { model: bench.judge.name });
  const correlation = { leg: `${block.set}:${testCase.id}:${block.order}`, phase: `step-${step + 1}` };
  const { outcome, result } = await bridge.call(written.name, written.arguments, { signal, correlation });
  const text = resultText(result);
  const items = readItems(call.tool, result, settings.items).map((item) => normaliseItem(item, settings.folders));
  return { ...call, outcome, result: text, resultChars: text.length, items: [...new Set(items)] };
}
