import { isObject, type JsonObject } from "../../base/values.js";
import type { ToolDefinition } from "../../catalog/tool.js";
import { canonicalJson } from "../../files/json.js";
import { isForModel, searchMarks } from "../../surface/host-limits.js";
import { compareSchemas } from "../schema/compare.js";
import { cannotJudge, type Difference, namesInEither, reworded, show, transition } from "../schema/difference.js";
import type { ChangeClass, SurfaceChange } from "./change.js";

export type FieldChange = Omit<SurfaceChange, "tool" | "kind">;

/** What MCP assumes when a hint is absent, and the value that a host may have relied on to skip a prompt or retry. */
const HINTS = new Map([
  ["readOnlyHint", { assumed: false, promise: true, lost: "no longer read-only" }],
  ["destructiveHint", { assumed: true, promise: false, lost: "may now be destructive" }],
  ["idempotentHint", { assumed: false, promise: true, lost: "no longer idempotent" }],
  ["openWorldHint", { assumed: true, promise: undefined, lost: "" }],
]);

/** A caller supplies inputs and receives outputs, so the same effect breaks one and spares the other. */
function classify({ effect, ...rest }: Difference, side: "input" | "output" = "input"): FieldChange {
  const breaks = effect === "changed" || effect === (side === "input" ? "narrowed" : "widened");
  return { class: effect === "wording" ? "wording" : breaks ? "breaking" : "compatible", ...rest };
}

function change(changeClass: ChangeClass, message: string, path = ""): FieldChange {
  return { class: changeClass, path, message };
}

function describe(name: string, before: unknown, after: unknown): string {
  const [old, now] = [before, after].map((value) => (value === undefined ? undefined : show(value)));
  return transition(name, old, now);
}

export function compareWording(what: string, before: unknown, after: unknown): FieldChange[] {
  const textOf = (value: unknown): string => (typeof value === "string" ? value : (canonicalJson(value) ?? ""));
  return reworded(what, textOf(before), textOf(after)).map((each) => classify(each));
}

function compareAnnotations(before: JsonObject, after: JsonObject): FieldChange[] {
  return namesInEither(Object.keys(before), Object.keys(after)).flatMap((name) => {
    const [old, now] = [before[name] ?? undefined, after[name] ?? undefined];
    if (canonicalJson(old) === canonicalJson(now)) return [];
    if (name === "title") return compareWording("title", old, now);
    const message = describe(name, old, now);
    const hint = HINTS.get(name);
    if (!hint) return { ...classify(cannotJudge(message)), path: name };
    const [was, is] = [old ?? hint.assumed, now ?? hint.assumed];
    if (was === is) return change("compatible", `${message}, which is the default`, name);
    // The other hints mean nothing on a read-only tool.
    const applies = name === "readOnlyHint" || !(before.readOnlyHint || after.readOnlyHint);
    const isLost = applies && was === hint.promise;
    return isLost ? change("breaking", `${hint.lost}: ${message}`, name) : change("compatible", message, name);
  });
}

function compareOutputs(before: unknown, after: unknown): FieldChange[] {
  if (before === undefined) return [change("compatible", "output schema added")];
  if (after === undefined) return [change("breaking", "output schema removed")];
  return compareSchemas(before, after, "output").map((each) => classify(each, "output"));
}

function compareExecution(before: JsonObject, after: JsonObject): FieldChange[] {
  const [{ taskSupport: old = "forbidden", ...oldRest }, { taskSupport: now = "forbidden", ...newRest }] = [
    before,
    after,
  ];
  if (canonicalJson(oldRest) !== canonicalJson(newRest))
    return [classify(cannotJudge(describe("execution", before, after)))];
  if (old === now) return [];
  return [change(now === "optional" ? "compatible" : "breaking", describe("taskSupport", old, now), "taskSupport")];
}

/** What of a tool's `_meta` decides whether a host shows or finds it. */
function steersHost(_meta: unknown): string {
  const tool = { name: "", inputSchema: {}, _meta };
  return canonicalJson([isForModel(tool), searchMarks(tool)]);
}

function compareField(field: string, before: unknown, after: unknown): FieldChange[] {
  const mapping = (value: unknown): JsonObject => (isObject(value) ? value : {});
  const unordered = (value: unknown): string => [value].flat().map(canonicalJson).sort().join();
  switch (field) {
    case "title":
    case "description":
      return compareWording(field, before, after);
    case "inputSchema":
      return compareSchemas(before, after, "input").map((each) => classify(each));
    case "outputSchema":
      return compareOutputs(before, after);
    case "annotations":
      return compareAnnotations(mapping(before), mapping(after));
    case "execution":
      return compareExecution(mapping(before), mapping(after));
    case "icons":
      return unordered(before) === unordered(after) ? [] : [change("compatible", "icons changed")];
    case "_meta":
      return [
        change(steersHost(before) === steersHost(after) ? "compatible" : "wording", describe(field, before, after)),
      ];
    default:
      return [classify(cannotJudge(describe(field, before, after)))];
  }
}

/** The changes between two tools of one name. */
export function compareTool(before: ToolDefinition, after: ToolDefinition): SurfaceChange[] {
  const [old, now] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  const fields = new Set(["description", "title", ...namesInEither(old.keys(), now.keys())]);
  return [...fields].flatMap((kind) => {
    const [was, is] = [old.get(kind) ?? undefined, now.get(kind) ?? undefined];
    if (canonicalJson(was) === canonicalJson(is)) return [];
    return compareField(kind, was, is).map((each) => ({ tool: after.name, kind, ...each }));
  });
}
