// What to fix: sorts each arm's wrong cases by their cause, so that no miss is in two of its findings.

import { groupBy, tally } from "../base/tally.js";
import { compareText } from "../base/values.js";
import { CONTROL_SET, type RunModel, type RunSet } from "../bench/results.js";
import { isReal, NONE_TOOL } from "../judges/judge.js";
import { mean } from "../stats/sample.js";
import { describeCause } from "./advice.js";
import type { Scoring } from "./arms.js";
import { CLEAR_SHIFT } from "./changes.js";
import { type CaseChoice, type Cause, caseChoices, choiceIn, type Miss, toolIn, winShare } from "./choices.js";
import type { Finding } from "./summary.js";

/** A tool is hardly ever chosen when it gets no more than this share of as many requests as it should. */
const RARELY = 1 / 4;
const TOP = 3;

/** These show no request that the wording loses. */
const isAside = (kind: Finding["kind"]): boolean => kind === "torn" || kind === "doubtful-label";

interface ArmChoices {
  model: RunModel;
  set: RunSet;
  choices: CaseChoice[];
}

/** A case counts against the first of its tools that the set offers. */
function ownerOf({ case: { expected = [] } }: CaseChoice, { tools }: RunSet): string {
  return expected.find((name) => Object.hasOwn(tools, name)) ?? expected[0] ?? "";
}

function shownOf(set: RunSet, tool: string, { view }: RunModel): string {
  const { name, description, inputSchema } = toolIn(set, tool) ?? {};
  return JSON.stringify([name, view !== "names" && description, view === "full" && inputSchema]);
}

const commonest = (names: string[]): string | undefined => tally(names).ranked()[0]?.[0];

/** Once in all of a case's trials is too often. */
function forbiddenIn({ trials }: CaseChoice): string[] | undefined {
  const tool = commonest(trials.flatMap(({ forbiddenCalls = [] }) => forbiddenCalls));
  return tool === undefined ? undefined : [tool];
}

function wrongArgumentIn({ right, chosen, trials, case: { expected = [] } }: CaseChoice): string[] | undefined {
  const failed = trials.flatMap(({ failedParameters }) => (failedParameters ? [failedParameters] : []));
  if (!right || failed.length * 2 <= trials.filter(({ rank }) => rank === 1).length) return undefined;
  return [chosen || (expected[0] as string), commonest(failed.flat()) as string];
}

/** Each query that a case states must find the tool. Of several readers' queries, most must. */
function findUnfound({ model, set, choices }: ArmChoices, baseline: ArmChoices, returns: number): Cause[] {
  const before = new Map(baseline.choices.map((each) => [each.case, winShare(each, returns)]));
  const hasReaders = ({ case: { queries }, trials }: CaseChoice): boolean =>
    model.readings !== undefined && !trials.every(({ query = "" }) => queries?.includes(query));
  const misses = choices
    .filter((each) => (hasReaders(each) ? !each.right : winShare(each, returns) < 1))
    .map((each) => ({
      ...each,
      owner: ownerOf(each, set),
      regressed:
        (before.get(each.case) ?? 0) - winShare(each, returns) >= (hasReaders(each) ? CLEAR_SHIFT : Number.EPSILON),
    }));
  const owned = tally(choices.map((each) => ownerOf(each, set)));
  return [...groupBy(misses, ({ owner }) => owner)].map(([tool, some]) => ({
    kind: "not-found",
    model,
    set,
    tool,
    edit: tool,
    misses: some,
    owned: owned.of(tool),
  }));
}

/** The pairs of tools between which readers said that they were torn, by how many of them. */
function doubtsIn({ trials }: CaseChoice): [pair: string, readers: number][] {
  const pairs = trials.flatMap((trial) => (trial.second ? JSON.stringify([choiceIn(trial), trial.second].sort()) : []));
  return tally(pairs).ranked();
}

/** Two tools overlap where half of the readers could not decide between them. No label is read. */
function findTorn(
  { model, set, choices }: ArmChoices,
  baseline: ArmChoices,
  isOurs: (tool: string) => boolean,
): Cause[] {
  const sureBefore = new Set(baseline.choices.flatMap((each) => (doubtsIn(each).length ? [] : each.case)));
  const torn = choices.filter((each) => (doubtsIn(each)[0]?.[1] ?? 0) * 2 >= each.trials.length);
  return [...groupBy(torn, (each) => doubtsIn(each)[0]?.[0] as string)].flatMap(([pair, some]): Cause[] => {
    const [tool = "", other] = (JSON.parse(pair) as string[]).sort((a, b) => Number(isOurs(b)) - Number(isOurs(a)));
    const misses = some.map((each) => ({ ...each, owner: ownerOf(each, set), regressed: sureBefore.has(each.case) }));
    const isPair = isOurs(tool) && other !== NONE_TOOL.name;
    return isPair ? [{ kind: "torn", model, set, tool, other, edit: tool, misses, owned: 0 }] : [];
  });
}

function findCauses({ run: { record } }: Scoring, arm: ArmChoices, baseline: ArmChoices): Cause[] {
  const { model, set, choices } = arm;
  if (model.search) return findUnfound(arm, baseline, model.search.returns);
  const rivals = new Set(record.rivals);
  const isOurs = (tool: string): boolean => tool !== "" && tool !== NONE_TOOL.name && !rivals.has(tool);
  const reworded = (tool: string): boolean => shownOf(set, tool, model) !== shownOf(baseline.set, tool, model);
  const rightBefore = new Set(baseline.choices.flatMap((each) => (each.right ? each.case : [])));
  const winsBefore = new Map(baseline.choices.map((each) => [each.case, winShare(each)]));
  // An agent can lose a coin flip that the baseline won, and the wording is not to blame for that.
  const hasRegressed = (each: CaseChoice): boolean =>
    model.kind === "agent"
      ? (winsBefore.get(each.case) ?? 0) - winShare(each) >= CLEAR_SHIFT
      : rightBefore.has(each.case);
  const owned = tally(choices.map((each) => ownerOf(each, set)));
  const chosenFor = tally(choices.map(({ chosen }) => chosen));
  const causes: Cause[] = [];
  /** Makes causes of the cases in which `faultIn` names a tool, and a parameter where one is at fault. */
  function single(
    kind: Cause["kind"],
    among: CaseChoice[],
    faultIn: (each: CaseChoice) => string[] | undefined,
  ): Set<CaseChoice> {
    const soundBefore = new Set(baseline.choices.flatMap((each) => (faultIn(each) ? [] : each.case)));
    const faulty = among.filter(faultIn);
    for (const [fault, group] of groupBy(faulty, (each) => JSON.stringify(faultIn(each)))) {
      const [tool, parameter] = JSON.parse(fault);
      const misses = group.map((each) => ({
        ...each,
        owner: ownerOf(each, set),
        chosen: tool,
        regressed: soundBefore.has(each.case) && (!parameter || rightBefore.has(each.case)),
      }));
      const other = parameter ? undefined : commonest(misses.map(({ owner }) => owner));
      causes.push({ kind, model, set, tool, parameter, other, edit: tool, misses, owned: owned.of(tool) });
    }
    return new Set(faulty);
  }
  const unsafe = single("forbidden-call", choices, forbiddenIn);
  const others = choices.filter((each) => !unsafe.has(each));
  single("wrong-argument", others, wrongArgumentIn);
  let left = others.flatMap((each): Miss[] =>
    each.right ? [] : [{ ...each, owner: ownerOf(each, set), regressed: hasRegressed(each) }],
  );

  // A judge that was asked for one choice does not show how far behind the right tool was.
  const isClose = (rank: number): boolean => rank <= 2 || model.rankDepth === 1;

  /** Groups the misses that are left by one of their tools. Each group that `holds` becomes a cause. */
  function explain(
    kind: Cause["kind"],
    side: "owner" | "chosen",
    fits: (miss: Miss) => boolean,
    holds: (misses: Miss[], tool: string) => boolean = () => true,
  ): void {
    const groups = [...groupBy(left.filter(fits), (miss) => miss[side])].filter(([tool, each]) => holds(each, tool));
    for (const [tool, misses] of groups) {
      const others = tally(misses.map((miss) => miss[side === "owner" ? "chosen" : "owner"]).filter(Boolean));
      const [other] = others.ranked()[0] ?? [];
      // A tool that is as it was cannot be why its neighbour, just reworded, began to lose requests.
      const otherChanged = kind === "takes-requests" && others.size === 1 && reworded(other ?? "") && !reworded(tool);
      const edit = other && otherChanged && misses.some(({ regressed }) => regressed) ? other : tool;
      causes.push({ kind, model, set, tool, other, edit, misses, owned: owned.of(tool) });
    }
    const explained = new Set(groups.flatMap(([, misses]) => misses));
    left = left.filter((miss) => !explained.has(miss));
  }

  /** Whether one tool stands in the way: it was just reworded to do so, or without it the owner would come first. */
  function isBlocked(misses: Miss[], owner: string): boolean {
    const blocked = misses.filter(
      ({ chosen, rank, regressed }) =>
        isOurs(chosen) && (regressed && reworded(owner) !== reworded(chosen) ? reworded(chosen) : isClose(rank)),
    );
    return (tally(blocked.map(({ chosen }) => chosen)).ranked()[0]?.[1] ?? 0) * 2 > misses.length;
  }
  const isRarelyChosen = (misses: Miss[], tool: string): boolean =>
    misses.length >= Math.max(2, owned.of(tool) * (1 - RARELY)) &&
    chosenFor.of(tool) <= owned.of(tool) * RARELY &&
    !isBlocked(misses, tool);

  explain("takes-none", "chosen", ({ owner, chosen }) => owner === NONE_TOOL.name && isOurs(chosen));
  explain("rival-takes", "owner", ({ owner, chosen }) => isOurs(owner) && rivals.has(chosen));
  explain(
    "no-call",
    "owner",
    ({ owner, chosen, trials }) => isOurs(owner) && chosen === NONE_TOOL.name && trials.some(({ noCall }) => noCall),
  );
  explain("rarely-chosen", "owner", ({ owner }) => isOurs(owner), isRarelyChosen);
  // An agent follows the text that changed, so the finding is about that tool.
  const wasTurnedAway = ({ owner, chosen, regressed }: Miss): boolean =>
    regressed && reworded(owner) && !reworded(chosen);
  if (model.kind === "agent") explain("missed", "owner", wasTurnedAway);
  explain("takes-requests", "chosen", ({ chosen }) => isOurs(chosen));
  explain("missed", "owner", ({ owner }) => isOurs(owner));
  // What is left concerns none of our tools, so only its label could be mended.
  const strays = left.map(
    (miss): Cause => ({
      kind: "doubtful-label",
      model,
      set,
      tool: miss.owner,
      other: miss.chosen || undefined,
      edit: miss.owner,
      misses: [miss],
      owned: 0,
    }),
  );
  return [...causes, ...strays, ...findTorn(arm, baseline, isOurs)];
}

export function findFixes(scoring: Scoring): Finding[] {
  const { run, grid, baseline } = scoring;
  const sets = run.record.sets.filter(({ name }) => name !== CONTROL_SET);
  const byModel = run.record.models.map((model) =>
    sets.map((set) => ({ model, set, choices: caseChoices(grid, model.name, set.name, model.search?.returns) })),
  );
  const causes = byModel.flatMap((arms) => {
    const before = arms.find(({ set }) => set.name === baseline) as ArmChoices;
    return arms.flatMap((arm) => findCauses(scoring, arm, before));
  });
  const weighed = causes.map((cause) => {
    const { misses, kind, set, model } = cause;
    const regressions = misses.filter(({ regressed }) => regressed).length;
    const alike = misses.filter(({ owner, chosen }) => [owner, chosen].includes(cause.other ?? "")).length;
    // Among equals: what a set broke, the set being tried, the plainer pattern, the further miss.
    const ties = [regressions, Number(set.name !== baseline), alike];
    const leads = [
      isReal(model.kind),
      kind === "forbidden-call",
      !isAside(kind),
      isReal(model.kind) && regressions,
    ].map(Number);
    return {
      cause,
      weights: [...leads, misses.length, ...ties, mean(misses.map(({ rank }) => rank))],
    };
  });
  weighed.sort(
    (a, b) =>
      a.weights.map((weight, at) => (b.weights[at] as number) - weight).find(Boolean) ??
      compareText(a.cause.tool, b.cause.tool),
  );
  return weighed.map(({ cause }) => describeCause(cause, scoring));
}

/**
 * Each fault with the arms that have it, an agent's and a host's first, and then the costliest. A set being tried is the one that will be edited, so its
 * findings go before the baseline's, which alone have no count of regressions.
 */
export function distinctFindings(findings: readonly Finding[]): [Finding, ...Finding[]][] {
  const placeOf = ({ judge, kind, regressions }: Finding): number =>
    4 * Number(!isReal(judge)) + 2 * Number(isAside(kind)) + Number(regressions === undefined);
  const ordered = findings.toSorted((a, b) => placeOf(a) - placeOf(b));
  const faultOf = ({ kind, model, tool, other, parameter, cases }: Finding): string =>
    JSON.stringify([
      kind,
      tool,
      parameter,
      kind === "doubtful-label" && cases,
      kind === "torn" && other,
      kind === "not-found" && model,
    ]);
  return [...groupBy(ordered, faultOf).values()] as [Finding, ...Finding[]][];
}

/** The few that a terminal shows, and that `explain` starts from. */
export function topFindings(findings: readonly Finding[]): [Finding, ...Finding[]][] {
  return distinctFindings(findings).slice(0, TOP);
}
