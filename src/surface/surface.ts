import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { formatPlace } from "../base/errors.js";
import type { JsonObject } from "../base/values.js";
import type { Catalog } from "../catalog/catalog.js";
import { type CallOptions, type CallReport, unknownToolReport } from "../catalog/dispatch.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { isWrapped } from "../catalog/wrapped.js";
import { merged } from "../json/exact.js";
import { assertPatternsMatch, assertSetFilterMatches } from "./filter.js";
import { applySet, type SurfaceTool } from "./reword.js";
import { type DescriptionSet, isStale, originalSet, type SetProblem, staleOriginal } from "./set.js";

export interface Caller {
  transport: "stdio" | "http" | "bridge";
  clientName?: string;
  clientVersion?: string;
  /** Known only on the bridge. */
  model?: string;
}

/** What the caller declared, never inferred. */
export interface Correlation {
  leg?: string;
  phase?: string;
}

/** A finished call, as the spool and the log hear of it. A call that the caller cancelled has none. */
export interface CallEvent extends CallReport {
  /** When the call began, in milliseconds since the epoch. */
  at: number;
  serverMs: number;
  /** The original name, also for a tool that the set renames. */
  tool: string;
  /** As the caller sent them. */
  arguments: JsonObject;
  caller: Caller;
  correlation?: Correlation;
}

export interface SurfaceOptions {
  set?: DescriptionSet;
  /** Only these original names or globs. */
  tools?: readonly string[];
  /** Hears of a name or glob that matches no tool yet, while others do. Without it, that is an error. */
  onIdleFilter?(warning: string): void;
}

export interface SurfaceCallOptions extends CallOptions {
  caller: Caller;
  correlation?: Correlation;
}

/** What a model is shown, and the one path that every transport's calls take. */
export interface Surface {
  readonly catalog: Catalog;
  readonly set: DescriptionSet;
  /** The same filter and set over another catalog. Its calls reach this surface's listeners too. */
  over(catalog: Catalog): Surface;
  tools(): SurfaceTool[];
  /** The `tools/list` entries, sorted by name. */
  definitions(): ToolDefinition[];
  instructions(): string | undefined;
  problems(): SetProblem[];
  /** Calls a tool by the name shown. Rejects only when the caller cancels. */
  call(name: string, args: JsonObject, options: SurfaceCallOptions): Promise<CallEvent>;
  /** Each returns a function that removes the listener. */
  onCall(listener: (event: CallEvent) => void): () => void;
  onToolsChanged(listener: () => void): () => void;
}

export function formatProblem({ place, message, fix }: SetProblem): string {
  return `${formatPlace(place)}: ${message} ${fix}`;
}

function staleInstructions(
  { originalInstructions: original, instructions }: DescriptionSet,
  present?: string,
): SetProblem[] {
  // A wrapped server that waits for its host has said nothing yet.
  return original && present && isStale(original.text, present, instructions)
    ? [staleOriginal(original.place, "this file", present)]
    : [];
}

/** A set that only pins the server's own text has replaced nothing, and is left in peace. */
function alreadyApplied(set: DescriptionSet, shown: SurfaceTool[], catalog: Catalog): SetProblem[] {
  const texts = [...set.tools.values()].flatMap(({ file, original, description, parameters }) =>
    [{ original, description }, ...parameters.values()].map((text) => ({ ...text, file })),
  );
  const replaced = texts.find(
    ({ original, description }) => description && (original ?? description).trim() !== description,
  );
  if (!replaced || set.filter || (set.instructions && set.instructions !== catalog.instructions()?.trim())) return [];
  const own = new Map(catalog.tools().map((tool) => [tool.name, tool]));
  const isOwn = ({ definition }: SurfaceTool): boolean => isDeepStrictEqual(definition, own.get(definition.name));
  if (shown.length === 0 || !shown.every(isOwn)) return [];
  const message = "this set is in the server's source already, so it changes nothing.";
  const fix = "Stop serving it and take it out of the suite, or write new text in it.";
  return [{ rule: "already-applied", place: { file: dirname(replaced.file) }, message, fix }];
}

/** `args` itself if nothing is added, so that a wrapped server gets the very text that the host sent. */
function withDefaults(args: JsonObject, defaults: JsonObject): JsonObject {
  return Object.keys(defaults).every((name) => Object.hasOwn(args, name)) ? args : merged(defaults, args);
}

function subscribe<Listener>(listeners: Set<Listener>, listener: Listener): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function createSurface(catalog: Catalog, surfaceOptions: SurfaceOptions = {}): Surface {
  const { set = originalSet(), tools: filter, onIdleFilter } = surfaceOptions;
  const names = catalog.tools().map((tool) => tool.name);
  if (!catalog.providers.find(isWrapped)?.awaitsHost) {
    if (filter) assertPatternsMatch(filter, names, { sets: [set], onIdle: onIdleFilter });
    assertSetFilterMatches(set, names, onIdleFilter);
  }

  const callListeners = new Set<(event: CallEvent) => void>();
  const changeListeners = new Set<() => void>();
  let current = applySet(catalog.tools(), set, filter);
  const index = (): Map<string, SurfaceTool> => new Map(current.tools.map((tool) => [tool.definition.name, tool]));
  let byName = index();
  catalog.onToolsChanged(() => {
    current = applySet(catalog.tools(), set, filter);
    byName = index();
    for (const listener of changeListeners) listener();
  });
  const announce = (event: CallEvent): void => {
    for (const listener of callListeners) listener(event);
  };
  // An unlisted name goes on to a wrapped server only if nothing is hidden or renamed, or it could reach a hidden tool.
  const mayPassOn = (): boolean =>
    !filter && !set.filter && current.tools.every((tool) => tool.originalName === tool.definition.name);

  return {
    catalog,
    set,
    over(other) {
      const surface = createSurface(other, { ...surfaceOptions, set });
      surface.onCall(announce);
      return surface;
    },
    tools: () => current.tools,
    definitions: () => current.tools.map((tool) => tool.definition),
    instructions: () => set.instructions ?? catalog.instructions(),
    problems: () => [
      ...current.problems,
      ...staleInstructions(set, catalog.instructions()),
      ...alreadyApplied(set, current.tools, catalog),
    ],
    async call(name, args, options) {
      const at = Date.now();
      const started = performance.now();
      const tool = byName.get(name);
      const report = tool
        ? await catalog.call(tool.originalName, withDefaults(args, tool.defaults), options)
        : mayPassOn()
          ? await catalog.call(name, args, options)
          : unknownToolReport(name, [...byName.keys()]);
      const event: CallEvent = Object.assign(report, {
        at,
        serverMs: performance.now() - started,
        tool: tool?.originalName ?? name,
        arguments: args,
        caller: options.caller,
        correlation: options.correlation,
      });
      // A call that asks the host for input is not recorded yet: the host sends it again with the answers.
      if (report.result.resultType !== "input_required") announce(event);
      return event;
    },
    onCall: (listener) => subscribe(callListeners, listener),
    onToolsChanged: (listener) => subscribe(changeListeners, listener),
  };
}
