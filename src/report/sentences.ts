// A summary in words, as plain text. Each format escapes it.

import { CONTROL_SET } from "../bench/results.js";
import { isReal, type JudgeKind, NONE_TOOL, type View } from "../judges/judge.js";
import { ONE_AT_A_TIME } from "../judges/references.js";
import { oneOrderSentence } from "../score/doubts.js";
import {
  type Arm,
  type Comparison,
  decidingComparisons,
  decidingMetric,
  type JudgeCheck,
  type Summary,
} from "../score/summary.js";
import { anotherJudge, sampledControl } from "../score/warnings.js";
import { ALPHA } from "../stats/student.js";
import { boundInPoints, counted, listed, percent, points, range, signedPoints, whole } from "../text/format.js";
import type { Several } from "./findings.js";
import { usageSentence } from "./spending.js";

const MOST_AGREED_SETS = 5;

export interface VerdictText {
  /** Absent when there is nothing to compare. */
  verdict?: Comparison["verdict"] | "unreliable";
  /** The first half of a sentence, and the figure that ends it. */
  claim: string;
  figure: string;
  details: string[];
}

function claimOf(comparison: Comparison, margin: number): string {
  const { model, verdict } = comparison;
  const [set, baseline] = [`"${comparison.set}"`, `"${comparison.baseline}"`];
  if (verdict === "unclear") return `With ${model}, it is unclear whether ${set} differs from ${baseline}:`;
  if (verdict === "same") return `With ${model}, ${set} is the same as ${baseline}, within ${points(margin)} points:`;
  return `With ${model}, ${set} is ${verdict} than ${baseline}:`;
}

const SPLIT_NAMES = { test: "test", train: "training" };

function onCases(claim: string, { split }: Summary): string {
  return split ? `On the ${SPLIT_NAMES[split.name]} split, w${claim.slice(1)}` : claim;
}

function onOtherCases({ model, set }: Comparison, { split }: Summary): string | undefined {
  const other = split?.others.find((each) => each.model === model && each.set === set);
  if (!split || !other) return undefined;
  const which = split.name === "train" ? "test" : "training";
  const fitted = split.name === "test" && split.tuned.includes(set) ? ", which it was fitted to," : "";
  return `On the ${counted(other.cases, `${which} case`)}${fitted} the change is ${signedPoints(other.delta)} points.`;
}

/** How many tool orders one of a model's samples stands for. */
function ordersPerSample({ models }: Summary, model: string): number {
  return models.some(({ name, pairsOrders }) => name === model && pairsOrders) ? 2 : 1;
}

function settling({ settle, groups, cases, orders, model, worstCase }: Comparison, summary: Summary): string {
  const perSample = ordersPerSample(summary, model);
  const unit = summary.models.some(({ name, host }) => name === model && host) ? "repeats" : "orders";
  if (groups < 2) return "One group of cases cannot settle it. Add cases for other tasks.";
  if (!settle && worstCase?.missing) return "The missing trials could hide a difference. Add them.";
  if (!settle) return "No run of a practical size would settle it. Widen the margin, or make the wordings differ more.";
  const moreCases = `${whole(settle.cases)} cases (now ${whole(cases)})`;
  const moreOrders = `${settle.orders * perSample} ${unit} (now ${orders * perSample})`;
  const need = { cases: moreCases, orders: moreOrders, both: `${moreCases} and ${moreOrders}` }[settle.more];
  const kind = groups < cases && settle.more !== "orders" ? " New tasks count, not more paraphrases." : "";
  return `If this difference is the true one, about ${need} would settle it as "${settle.verdict}".${kind}`;
}

function tradeOff(comparison: Comparison): string | undefined {
  const { surfaceTokenChange: change = 0, maxLoss, oneOrder, verdict, wording, worstCase } = comparison;
  const saving = percent(Math.abs(change), 0);
  if (saving === "0%") return undefined;
  if (change > 0) return `Its whole surface takes ${saving} more tokens.`;
  const isBounded = verdict !== "better" && !wording?.unseen.length && !worstCase && !oneOrder;
  return isBounded
    ? `It is at most ${boundInPoints(maxLoss)} points worse, with ${saving} fewer tokens in the whole surface.`
    : `Its whole surface takes ${saving} fewer tokens.`;
}

/** Whether no judge is shown any difference between this set and the baseline. */
export function isUnedited(summary: Summary, set: string): boolean {
  return decidingComparisons(summary).every((each) => each.set !== set || each.wording?.identical);
}

function unseen({ set, model, wording }: Comparison, summary: Summary): string | false {
  if (wording?.identical && !isUnedited(summary, set)) return `${model} is shown the same under both.`;
  const folder = summary.arms.find((arm) => arm.set === set)?.folder;
  if (wording?.identical)
    return folder
      ? `The two are worded alike, so this tests nothing. Edit ${folder} first.`
      : "The wording has not changed.";
  if (!wording?.unseen.length) return false;
  return wording.seen
    ? `This covers only the part of the change that ${model} saw.`
    : `${model} saw none of the change.`;
}

function verdictText(comparison: Comparison, summary: Summary): VerdictText {
  const { verdict, p, pUnadjusted, model } = comparison;
  const check = summary.judgeChecks.find((each) => each.model === model);
  const unread = check !== undefined && check.readsDescriptions !== "yes";
  const lacking = summary.leftOut.find(({ set }) => set === comparison.set)?.cases.length;
  const lackingBefore = summary.leftOut.find(({ set }) => set === comparison.baseline)?.cases.length;
  const untested = comparison.wording?.untested ?? [];
  const firstToSayIt = decidingComparisons(summary).find(
    ({ set, wording }) => set === comparison.set && wording?.untested.join() === untested.join(),
  );
  const details = [
    pUnadjusted < ALPHA && p >= ALPHA && "The interval leaves out 0, but with several sets tried that may be luck.",
    unseen(comparison, summary),
    comparison.oneOrder && oneOrderSentence(model),
    verdict === "unclear" &&
      !comparison.oneOrder &&
      comparison.wording?.seen !== false &&
      !check?.failed &&
      (unread && sampledControl(summary, model)
        ? `Before you add cases, see with --check-judge whether ${model} reads descriptions here.`
        : settling(comparison, summary)),
    verdict === "same" && unread && `This means nothing: ${model} is not shown to read descriptions here.`,
    tradeOff(comparison),
    onOtherCases(comparison, summary),
    untested.length > 0 &&
      firstToSayIt?.model === model &&
      `No ${summary.split ? `${SPLIT_NAMES[summary.split.name]} ` : ""}case expects ${listed(untested, 3)}, which the set also changes.`,
    !lacking &&
      lackingBefore &&
      `This leaves out ${counted(lackingBefore, "case")} for which "${comparison.baseline}" lacks the tools.`,
    lacking &&
      `This holds only for the ${counted(comparison.cases, "case")} that both ran: it lacks the tools for ${counted(lacking, "case")}.`,
  ];
  return {
    verdict,
    claim: onCases(claimOf(comparison, summary.margin), summary),
    figure: `${comparison.metric} ${signedPoints(comparison.delta)} points (95% interval ${range(comparison)}).`,
    details: details.filter((each) => typeof each === "string"),
  };
}

function swapEffect({ set, cases, metric, delta, ...interval }: JudgeCheck): string {
  return `swapping them between tools in "${set}", on ${counted(cases, "case")}, moves ${metric} by ${signedPoints(delta)} points (${range(interval)}).`;
}

function failedControl(check: JudgeCheck): VerdictText {
  return {
    verdict: "unreliable",
    claim: `${check.model} is not shown to read descriptions here:`,
    figure: swapEffect(check),
    details: [`Do not rely on its figures for wording. ${anotherJudge(check.model)}`],
  };
}

/** Judges that failed the control come first. Then each comparison on the deciding metric or, with none, the baseline. */
export function verdicts(summary: Summary): VerdictText[] {
  const { baseline } = summary;
  const scores = summary.models.flatMap(({ name }) => {
    const metric = decidingMetric(summary, name);
    const own = decidingComparisons(summary).filter(({ model }) => model === name);
    if (own.length) return own.map((comparison) => verdictText(comparison, summary));
    const score = summary.arms.find((arm) => arm.model === name && arm.set === baseline)?.metrics[metric];
    const figure = score
      ? `${metric} of ${percent(score.value)} (95% interval ${points(score.low)} to ${points(score.high)}).`
      : `no trial scored for ${metric}.`;
    return [{ claim: onCases(`With ${name}, "${baseline}" has`, summary), figure, details: [] }];
  });
  return [...summary.judgeChecks.filter(({ failed }) => failed).map(failedControl), ...scores];
}

function byNameSentence(model: string, arms: Arm[]): string[] {
  const own = arms.flatMap((arm) =>
    arm.model === model && arm.searches?.byName ? { ...arm.searches, set: arm.set } : [],
  );
  const told = own.map(({ set, byName, foundByName, foundByWords }) => {
    const rest = foundByWords === undefined ? "" : `, and by ${percent(foundByWords, 0)} of the rest`;
    return `Under "${set}", ${percent(byName, 0)} of the queries do, and the tool is found by ${percent(foundByName, 0)} of those${rest}.`;
  });
  const lead = `With ${model}, a query may ask for a tool by name, and then no description matters.`;
  return told.length ? [[lead, ...told.slice(0, MOST_AGREED_SETS)].join(" ")] : [];
}

export function sheetsSentence({
  name,
  kind,
  readings,
  answeredBy = ["a model"],
}: Summary["models"][number]): string | undefined {
  const limits = `A sheet cannot see a look around or a reply in words, and may overstate an instruction's effect. To confirm those one request at a time, use ${ONE_AT_A_TIME}.`;
  return kind === "agent" && readings
    ? `The sheets of ${name} were answered by ${listed(answeredBy)}. ${limits}`
    : undefined;
}

/** Whether each judge could tell descriptions apart, except for those whose failure is among the verdicts. For sheets, what they cannot see. */
export function controlSentences({ models, judgeChecks, arms }: Summary): string[] {
  return models.flatMap((model) => {
    const { name, control, search } = model;
    if (search) return byNameSentence(name, arms);
    const check = judgeChecks.find((each) => each.model === name);
    if (model.readings && !check) return sheetsSentence(model) ?? [];
    if (check?.failed) return [];
    if (check?.readsDescriptions === "yes") return `${name} reads descriptions here: ${swapEffect(check)}`;
    if (check) return `It is unclear whether ${name} reads descriptions here: ${swapEffect(check)}`;
    if (!control || !("skipped" in control)) return [];
    const alike = models.flatMap((each) =>
      each.control && "skipped" in each.control && each.control.skipped === control.skipped ? each.name : [],
    );
    const lead = alike.length > 1 ? `For each of ${listed(alike)}, whether it` : `Whether ${name}`;
    return name === alike[0] ? `${lead} reads descriptions here was not checked: ${control.skipped}` : [];
  });
}

/** How far each cheap judge gave each agent's answers. */
export function agreementSentences({ agreements = [] }: Summary): string[] {
  return agreements.map(({ model, agent, choices, agreed, agentMisses, sharedMisses, ownMisses, sets }) => {
    const share = `${percent(agreed.value, 0)} of ${counted(choices, "choice")} (95% interval ${points(agreed.low)} to ${points(agreed.high)})`;
    const shared = agentMisses
      ? `It shares ${whole(sharedMisses)} of the agent's ${whole(agentMisses)} wrong ${agentMisses === 1 ? "choice" : "choices"}, and makes`
      : "The agent makes no wrong choice, and it makes";
    const verdicts = sets
      .slice(0, MOST_AGREED_SETS)
      .map(
        ({ set, delta, verdict, agentDelta, agentVerdict }) =>
          ` For "${set}" it says ${verdict} (${signedPoints(delta)}), and the agent ${agentVerdict === verdict ? "too" : agentVerdict} (${signedPoints(agentDelta)}).`,
      );
    return `${model} agrees with ${agent} on ${share}. ${shared} ${whole(ownMisses)} of its own.${verdicts.join("")}`;
  });
}

export function severalIn({ arms, models }: Summary): Several {
  return {
    sets: new Set(arms.flatMap(({ set }) => (set === CONTROL_SET ? [] : set))).size > 1,
    models: models.length > 1,
  };
}

/** What stands in the place of findings, or of an agent's. They come only from a whole run's tool choices. */
export function noFindings(summary: Summary): string | undefined {
  const { complete, arms, split, withheld, models, findings, untried = [] } = summary;
  const isScored = ({ tools, searches, basis }: Arm): boolean => tools.length > 0 || Boolean(searches && basis);
  if (!complete || !arms.some(isScored)) return undefined;
  const isFlawless = ({ set, metrics }: Arm): boolean =>
    set === CONTROL_SET ||
    Object.entries(metrics).every(([name, { value }]) => name === "probability" || value > 1 - 1e-9);
  const agents = models.flatMap(({ name, kind }) => (isReal(kind) ? name : []));
  const own = arms.filter(({ model }) => agents.length === 0 || agents.includes(model));
  if (findings.some(({ model }) => own.some((arm) => arm.model === model))) return undefined;
  if (!own.every(isFlawless) && (split?.name === "test" || withheld))
    return "There are no findings: they come only from training cases, so that no wording is fitted to the test.";
  if (agents.length && own.some(isScored)) {
    const tools = new Set(
      own.flatMap((arm) =>
        arm.tools.flatMap(({ tool, expected }) => (expected && tool !== NONE_TOOL.name ? tool : [])),
      ),
    );
    const tested =
      counted(Math.max(...own.map(({ cases }) => cases)), "request") +
      (tools.size ? ` for ${counted(tools.size, "tool")}` : "");
    const how = own.every(isFlawless) ? "every scored trial is right" : "no scored case goes wrong under most orders";
    return `Nothing found with ${listed(agents)}: of ${tested}, ${how}.${untried.length ? ` Not tested: ${untried.join("; ")}.` : ""}`;
  }
  if (!own.every(isFlawless)) return "No finding explains the cases that go wrong. report.html lists them.";
  const names = listed(models.map(({ name }) => name));
  return `With ${names}, the right tool comes first in every scored case. That holds only for ${models.length > 1 ? "these judges" : "this judge"}, and an agent may choose otherwise.`;
}

function allPairOrders({ models }: Summary): boolean {
  return models.every(({ pairsOrders }) => pairsOrders);
}

export function sizeSentence(summary: Summary): string {
  const { cases, groups, orders, models } = summary;
  const unit = models.every(({ search }) => search)
    ? "round"
    : models.every(({ host }) => host)
      ? "repeat"
      : "tool order";
  const tried = allPairOrders(summary)
    ? `${2 * orders} tool orders in ${counted(orders, "pair")}`
    : counted(orders, unit);
  return `${counted(cases, summary.split ? `${SPLIT_NAMES[summary.split.name]} case` : "case")}${groups < cases ? ` in ${counted(groups, "group")}` : ""}, ${tried}`;
}

const SHOWN: Record<View, string> = {
  full: "names, descriptions and schemas",
  compact: "descriptions and names, no schemas",
  names: "names and the server's instructions",
};

const KINDS: Record<JudgeKind, string> = {
  search: "a search",
  local: "a local model",
  agent: "an agent",
  host: "a host's search",
};

function judgeNote({ name, kind, host, answeredBy, view, method }: Summary["models"][number]): string | undefined {
  if (!view) return undefined;
  if (kind === "host") return `${name}: ${method}${answeredBy ? ` Queries are by ${listed(answeredBy)}.` : ""}`;
  const shown = host && view === "names" ? "tools deferred (names until it searches)" : `view ${view} (${SHOWN[view]})`;
  const repeats = host ? " It sorts the tools itself, so repeats take the place of orders." : "";
  const model = answeredBy ? ` It used ${listed(answeredBy)}.` : "";
  return `${name}: ${shown}. ${kind ? `It is ${KINDS[kind]}. ` : ""}${method}${repeats}${model}`;
}

/** How the figures were obtained, and what they leave out. */
export function methodNotes(summary: Summary): string[] {
  const { shortlist, rivals, cost } = summary;
  const forControl = cost.controlTokens ? ` and ${whole(cost.controlTokens)} for the control` : "";
  const notes = [
    ...summary.models.map(judgeNote),
    !summary.models[0]?.view && `Scored from trials alone: the view and the wording are not known.`,
    ...summary.models.map(
      ({ name, rankDepth, host, readings }) =>
        rankDepth !== undefined &&
        `${name} was asked for ${counted(rankDepth, "rank")}, so a metric that needs more is left out.${host || readings ? "" : ' The suite\'s "k" and "metric" set how many.'}`,
    ),
    shortlist &&
      `Shortlist of ${shortlist.size}: each case was offered only its tool's group of look-alikes, the same in every ` +
        `arm (${counted(shortlist.groups.length, "group")}). Recall on the whole surface may be lower.`,
    rivals.length > 0 &&
      `Rival tools competed: ${listed(rivals)}. "To rivals" is the share of trials that chose one, rightly or not.`,
    ...summary.leftOut.map(
      ({ set, cases }) =>
        `Left out of comparisons with "${set}", which does not offer their tools: ${counted(cases.length, "case")} (${listed([...new Set(cases)])}).`,
    ),
    cost.seconds > 0 &&
      `Took ${cost.seconds.toFixed(1)} s: ${counted(cost.tokensEvaluated, "token")} evaluated${forControl}, ${counted(cost.cachedTrials, "trial")} from the cache.`,
    ...(cost.usage ?? []).map(usageSentence),
  ];
  return notes.filter((note) => typeof note === "string");
}
