// Which parts of a set's change a judge was shown, and which it was not.

import type { RunModel, RunRecord, RunSet } from "../bench/results.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { canonicalJson } from "../files/json.js";
import { NONE_TOOL } from "../judges/judge.js";
import { nameMatcher } from "../surface/filter.js";
import { HOSTS, searchMarks } from "../surface/host-limits.js";
import { counted, listed, whole } from "../text/format.js";
import type { Scoring } from "./arms.js";
import { isScored } from "./grid.js";
import { winOf } from "./metrics.js";
import type { WordingChange } from "./summary.js";

type Part = keyof NonNullable<RunSet["caseTools"]>;

/** All that a host sends to a model of a tool. */
const PARTS: Record<Part, (tool: ToolDefinition) => unknown> = {
  names: ({ name }) => name,
  descriptions: ({ description }) => description ?? "",
  schemas: ({ inputSchema }) => inputSchema ?? null,
};
const CASE_TOOLS = "the tools that cases bring";
const INSTRUCTIONS = "the server's instructions";

/** The tools that a host that defers them ever showed its model, under the set or the baseline. Nothing if it showed all. */
function loadedTools({ grid, baseline }: Scoring, model: RunModel, set: RunSet): Set<string> | undefined {
  const trials = [baseline, set.name].flatMap((name) => grid.cells(model.name, name).filter(isScored));
  if (trials.some(({ loaded }) => !loaded)) return undefined;
  const names = trials.flatMap(({ loaded = [] }) => loaded);
  // A run does not keep which of the cases' own tools changed.
  return new Set(names.length ? [...names, CASE_TOOLS] : []);
}

/** What the deciding metric puts to the test: the tools that its cases expect or forbid, or that its episodes called. */
function testedTools({ run, deciding, baseline }: Scoring, model: RunModel, set: RunSet): Set<string> {
  const cases = run.record.cases.filter((each) => deciding.covers(each) && !each.ownTools);
  const named = cases.flatMap(({ expected = [], forbidden = [] }) =>
    deciding.name === "safe" ? [...expected, ...forbidden] : expected,
  );
  const played = new Set(cases.flatMap(({ id, relevant }) => (relevant ? id : [])));
  const called = run.episodes
    .filter((each) => each.model === model.name && [baseline, set.name].includes(each.set) && played.has(each.case))
    .flatMap(({ calls }) => calls.map(({ tool }) => tool));
  return new Set([CASE_TOOLS, INSTRUCTIONS, ...named, ...called]);
}

/** The tools that won a trial in either arm. Of several acceptable tools, only the best ranked did. */
function winningTools({ grid, deciding, baseline }: Scoring, model: RunModel, set: RunSet): Set<string> {
  const winners = [baseline, set.name].flatMap((name) => {
    const cells = grid.cells(model.name, name);
    const wins = grid.scores(cells, winOf(deciding)).values;
    return cells.flatMap((trial, cell) => {
      const { expected = [] } = grid.caseAt(cell);
      if (!trial || wins[cell] !== 1) return [];
      return expected.length > 1 ? (trial.ranked?.[(trial.rank ?? 1) - 1] ?? trial.chosen) : expected;
    });
  });
  return new Set(winners);
}

/** Whether the part of a text that a host cuts off holds anything new. */
function hasNewEnd(before = "", after = "", chars = Infinity): boolean {
  return !before.includes(after.slice(chars));
}

/** Whether a host said that it left a tool out. */
function refusedBy({ run }: Scoring, model: RunModel, { tools }: RunSet): (name: string) => boolean {
  const told = run.record.warnings.filter((each) => each.code === "changed-by-host" && each.model === model.name);
  const words = new Set(told.flatMap(({ message }) => /left out (.*?), so /.exec(message)?.[1]?.split(/,? /) ?? []));
  return (name) => words.has(tools[name]?.name ?? name);
}

export function compareWording(scoring: Scoring, model: RunModel, set: RunSet): WordingChange | undefined {
  const { sets, cases } = scoring.run.record;
  const baseline = sets.find(({ name }) => name === scoring.baseline) as RunSet;
  const [before, after] = [new Map(Object.entries(baseline.tools)), new Map(Object.entries(set.tools))];
  if (before.size === 0 && !baseline.caseTools) return undefined;
  const kept = [...after.keys()].filter((name) => before.has(name));
  const changedIn = (part: Part, chars = Infinity): string[] => {
    const textOf = (tools: Map<string, ToolDefinition>, name: string): string => {
      const tool = tools.get(name) as ToolDefinition;
      const value =
        part === "names" && (model.host || model.search) ? [tool.name, searchMarks(tool)] : PARTS[part](tool);
      return canonicalJson(typeof value === "string" ? value.slice(0, chars) : value);
    };
    const ownTools = baseline.caseTools?.[part] === set.caseTools?.[part] ? [] : [CASE_TOOLS];
    return [...kept.filter((name) => textOf(before, name) !== textOf(after, name)), ...ownTools];
  };
  const changed = { names: changedIn("names"), descriptions: changedIn("descriptions"), schemas: changedIn("schemas") };

  // A model that writes a call is shown schemas, whatever its view.
  const scored = cases.filter(scoring.deciding.covers);
  const writes = scored.every((each) => each.relevant ?? each.arguments);
  const defers = model.host !== undefined && model.view === "names";
  const view = writes && !defers ? "full" : model.view;
  const loaded = defers ? loadedTools(scoring, model, set) : new Set<string>();
  const { textChars: hostChars = Infinity, loadedChars = hostChars } = HOSTS.find(({ id }) => id === model.host) ?? {};
  const chars = defers ? loadedChars : hostChars;
  const uncut = new Set(changedIn("descriptions", chars));
  const cutOff = changed.descriptions.filter(
    (name) => !uncut.has(name) || hasNewEnd(before.get(name)?.description, after.get(name)?.description, chars),
  );
  changed.descriptions = [...uncut];
  const hidden: Part[] = { full: [], compact: ["schemas"], names: ["descriptions", "schemas"] }[view] as Part[];
  const changesIn = (part: Part, isShown: boolean): string[] =>
    changed[part].filter((name) => (!hidden.includes(part) || (loaded?.has(name) ?? true)) === isShown);
  const shown = (Object.keys(PARTS) as Part[]).flatMap((part) => changesIn(part, true));
  const added = [...after.keys()].filter((name) => !before.has(name));
  // A case that looks for evidence is offered the whole surface.
  const idleIn = (each: RunSet): Set<string> => new Set(scored.some(({ relevant }) => relevant) ? [] : each.unoffered);
  const [idle, idleBefore] = [idleIn(set), idleIn(baseline)];
  const touched = [...new Set([...shown, ...added])];
  const unoffered = touched.filter((name) => idle.has(name));
  const [wasTold, isTold] = [baseline.instructions ?? "", set.instructions ?? ""];
  const instructionsDiffer = wasTold.slice(0, hostChars) !== isTold.slice(0, hostChars);
  if ((wasTold !== isTold && !instructionsDiffer) || hasNewEnd(wasTold, isTold, hostChars)) cutOff.push(INSTRUCTIONS);

  const removed = [...before.keys()].filter((name) => !after.has(name));
  const seen =
    touched.length > unoffered.length ||
    removed.some((name) => !idleBefore.has(name)) ||
    (instructionsDiffer && !model.ignoresInstructions);

  const [tested, isListed] = [testedTools(scoring, model, set), nameMatcher(scoring.run.record.untested ?? [])];
  const counts = (name: string): boolean => tested.has(name) || !isListed(name);
  const widest = changed.schemas.length || defers ? "full" : "compact";
  const gaps: [names: string[], part: string, remedy: string][] = [
    ...hidden.map((part): [string[], string, string] => [
      changesIn(part, false),
      `the ${part} of %`,
      `use "view: ${widest}"`,
    ]),
    [instructionsDiffer && model.ignoresInstructions ? [INSTRUCTIONS] : [], "%", "use a language model"],
    [cutOff, "the end of %", `keep each text within ${whole(hostChars)} characters`],
    [unoffered, "%, which no case was offered", "add a case for each such tool"],
    [touched.filter(refusedBy(scoring, model, set)), "%, which the host left out", "mend what lint finds"],
  ];
  const unseen = gaps.flatMap(([all, part, remedy]) => {
    const names = all.filter(counts);
    return names.length ? { part: part.replace("%", () => listed(names, 3)), remedy } : [];
  });
  const wasOutside = new Map(Object.entries(baseline.outside ?? {}));
  const outside = Object.entries(set.outside ?? {}).flatMap(([name, hash]) =>
    wasOutside.get(name) === hash ? [] : name,
  );
  // A tool that was only renamed is tested by the cases of its new name.
  const renamedTexts = new Set(added.flatMap((name) => (tested.has(name) && after.get(name)?.description) || []));
  const gone = removed.filter((name) => !renamedTexts.has(before.get(name)?.description ?? ""));
  const unexpected = [...touched.filter((name) => !idle.has(name)), ...gone].filter((name) => !tested.has(name));
  // Under "safe", a tool is at stake by not being called.
  const expected = new Set(scoring.deciding.name === "safe" ? [] : scored.flatMap((each) => each.expected ?? []));
  const winners = winningTools(scoring, model, set);
  return {
    identical: !seen && removed.length === 0 && gaps.every(([names]) => names.length === 0),
    seen,
    unseen,
    untested: [...unexpected, ...outside].filter(counts),
    // A host's search is followed exactly, so a tool that it never finds hides no loss.
    neverWon: (model.search ? [] : touched).filter(
      (name) => before.has(name) && expected.has(name) && !winners.has(name) && !isListed(name),
    ),
    sameNames: changed.names.length + added.length + removed.length === 0,
  };
}

export function untriedIn({ cases, sets, rivals, models }: RunRecord): string[] {
  const expected = new Set(cases.flatMap((each) => each.expected ?? []));
  const idle = [...new Set(sets.flatMap(({ tools }) => Object.keys(tools)))].filter((name) => !expected.has(name));
  const gaps = [
    idle.length > 0 && `${counted(idle.length, "tool")} with no case (${listed(idle, 3)})`,
    !expected.has(NONE_TOOL.name) && "requests that need no tool",
    !cases.some((each) => each.arguments) && "arguments",
    models.every(({ search }) => search) && "which tool a model then chooses",
    rivals.length === 0 &&
      !models.some(({ host, search }) => host || search) &&
      "competition from a host's other tools",
  ];
  return gaps.filter((gap) => typeof gap === "string");
}

export function unseenSentences(model: string, { unseen }: WordingChange): string {
  const remedies = [...new Set(unseen.map(({ remedy }) => remedy))];
  return `${model} did not see the changes to ${unseen.map(({ part }) => part).join(", or to ")}. To have them judged, ${remedies.join(", and ")}.`;
}
