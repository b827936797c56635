// `summary.json`. Outside scripts read it, so fields may be added but never changed. Scores are shares, from 0 to 1.

import type { RunCost, RunModel, RunRecord, Split, Warning } from "../bench/results.js";
import type { JudgeKind } from "../judges/judge.js";
import type { Difference, Interval } from "../stats/intervals.js";
import type { Settlement } from "../stats/settle.js";
import type { JudgedDifference, Verdict } from "../stats/verdict.js";

export const SUMMARY_SCHEMA = "tooltrial/summary/v1";

export interface ToolScore {
  tool: string;
  /** Trials in which it was acceptable, and the share of them in which an acceptable tool came first. */
  expected: number;
  recall?: number;
  /** Trials in which it came first, and the share of them in which that was right. */
  chosen: number;
  precision?: number;
}

export interface Confusion {
  expected: string;
  chosen: string;
  trials: number;
}

export interface ParameterUse {
  tool: string;
  parameter: string;
  /** Calls to the tool, and how many of them gave this parameter. */
  calls: number;
  given: number;
  distinct: number;
  /** The commonest, as JSON. */
  values: { value: string; calls: number }[];
}

/** What the model did in the trials in which it wrote calls. */
export interface Behaviour {
  episodes: number;
  calls: number;
  callsPerCase: number;
  tokensPerCase: number;
  /** Shares of calls; absent when there were none. */
  valid?: number;
  refused?: number;
  errored?: number;
  queries: number;
  /**
   * The share of queries that are sentences. A call's query is its first text argument that is not a path, a name or a
   * choice from a list. A sentence has three plain words or more, is not mostly identifiers, and is no regular
   * expression.
   */
  sentences?: number;
  /** Shares of episodes. The tool is "" where none was called. */
  firstTools: { tool: string; share: number }[];
  parameters: ParameterUse[];
}

/** What a model that was free to act did, as shares of its scored trials of tool choice. */
export interface ArmConduct {
  /** With recall@1, these two sum to 1. */
  wrongCall: number;
  noCall: number;
  /** Of the trials of cases with `before`. */
  lookedFirst?: number;
  /** In a host that defers tools, of the trials that expect one of the server's: it was loaded, or called unloaded. */
  found?: number;
  chosenWhenFound?: number;
}

/** How far a search or a local model gave an agent's answers. It counts each case once under each set. */
export interface Agreement {
  model: string;
  agent: string;
  choices: number;
  /** The share of them in which both chose the same tool, or both a right one. */
  agreed: Interval;
  /** Those that the agent got wrong, those of them that the other got wrong too, and those that only the other did. */
  agentMisses: number;
  sharedMisses: number;
  ownMisses: number;
  /** On the deciding metric. */
  sets: { set: string; delta: number; verdict: Verdict; agentDelta: number; agentVerdict: Verdict }[];
}

/** What an arm's deciding metric rests on. */
export interface Basis {
  groups: number;
  /** Cases that the set can run, and that have no scored trial. */
  unanswered: number;
  /** True when order can move the judge, and most cases were scored under only one. */
  oneOrder: boolean;
  /** The metric if every failed trial were wrong. */
  floor: number;
  /** The groups with a case that is won under every order. */
  sureGroups: number;
}

/** A case that the baseline wins under every order, and the set under none. */
export interface BrokenCase {
  model: string;
  set: string;
  /** Its id. For a withheld case, this and the next two are "(withheld)". */
  case: string;
  /** The tool most often chosen under the baseline, and under the set. Empty for no tool, or a tie. */
  was: string;
  now: string;
}

/** The worst first. */
export const OUTCOMES = ["broken", "lost", "moved", "mended"] as const;

/**
 * A request that goes to another tool under the set, in three quarters of the orders or more, or that is broken. For a host's search,
 * `was` and `now` are the right tool where it was found, and empty where it was not.
 */
export interface MovedCase extends BrokenCase {
  prompt: string;
  expected: string[];
  /** `broken` where the gate of that name would fail on it, and `moved` where it is not clearly more right or wrong. */
  outcome: "broken" | "lost" | "moved" | "mended";
  /** Under the set: the runner-up and a reader's reason. */
  second?: string;
  why?: string;
  /** For a host's search under the set: a query, and the tools that it returned. */
  search?: { query: string; returned: string[] };
}

/** A text that a set words otherwise than the baseline does. Either side may be empty. */
export interface Rewording {
  set: string;
  /** Absent for the server's instructions. */
  tool?: string;
  /** Such as `title` or `parameter limit`. Empty for the description. */
  part: string;
  before: string;
  after: string;
}

export interface CaseRanks {
  model: string;
  case: string;
  prompt: string;
  /** The right tool's mean rank, the usual first choice, and the share of a host's searches that returned the right tool. */
  sets: { set: string; rank: number; chosen: string; found?: number }[];
}

/** The first few sentences that a set adds to a text, and takes from it. */
export interface ChangedText {
  /** Absent for the server's instructions. */
  tool?: string;
  added: string[];
  removed: string[];
}

export interface Arm {
  model: string;
  set: string;
  cases: number;
  /** Failed ones included. */
  trials: number;
  errors: number;
  /** Null for a bare `trials.csv`. */
  descriptionTokens: number | null;
  /** The whole surface, as a host pays for it and as `lint` and `diff` count it. */
  surfaceTokens?: number;
  /** Where the set's files are. */
  folder?: string;
  metrics: Record<string, Interval>;
  /** Absent when no trial was scored for the deciding metric. */
  basis?: Basis;
  /** The deciding metric under each tool order. */
  byOrder: { order: number; value: number }[];
  tools: ToolScore[];
  /** The commonest mistakes. */
  confusions: Confusion[];
  /** The share of tool recall trials in which a rival came first. */
  rivalShare?: number;
  behaviour?: Behaviour;
  conduct?: ArmConduct;
  /** For a host's search: the share of queries that asked by name, which no description can move, and how often each sort found the tool. */
  searches?: { byName: number; foundByName?: number; foundByWords?: number };
}

/** How much of a set's change was put to the test. */
export interface WordingChange {
  /** Whether a model would be sent the same under both sets. */
  identical: boolean;
  /** Whether the judge was shown any difference. */
  seen: boolean;
  /** What differs and was hidden from the judge, each in a phrase. */
  unseen: { part: string; remedy: string }[];
  /** New, reworded or removed tools that no scored case expects, and that the suite's `untested` does not list. */
  untested: string[];
  /** Likewise, reworded tools that cases expect but that win none under either set, so that they had nothing to lose. */
  neverWon: string[];
  /** Whether both sets offer the same tools under the same names. */
  sameNames: boolean;
}

export interface Comparison extends JudgedDifference {
  model: string;
  baseline: string;
  set: string;
  metric: string;
  /** What both arms have a score for. */
  cases: number;
  groups: number;
  orders: number;
  /** Cases on which the set scores higher, and lower. */
  gained: number;
  lost: number;
  /** The largest loss that the interval allows. It is 0 when the sets are worded alike and no case changed. */
  maxLoss: number;
  /** For the deciding metric: a loss that would have been called `worse`. Absent if not even a collapse would. */
  smallestLoss?: number;
  /** For the deciding metric: tools whose cases the baseline always wins in two groups or more, and the set never. */
  lostTools?: string[];
  /** True when there is no verdict because order can move the judge, and most cases were scored under only one. */
  oneOrder?: boolean;
  /** -0.3 is 30% fewer tokens in the whole surface than the baseline has. */
  surfaceTokenChange?: number;
  /** The two scores on what both arms have a score for, where that is not all that either has. */
  shared?: { baseline: Interval; set: Interval };
  /** For the deciding metric. A bare `trials.csv` does not tell. */
  wording?: WordingChange;
  /** For an unclear verdict. */
  settle?: Settlement;
  /** For the deciding metric, when trials failed or are missing, as are those of a tool that the set drops: the result if each of them went against the set. */
  worstCase?: { unscored: number; missing?: number; share: number; maxLoss: number; verdict: Verdict };
}

/** The control against the set that it was made from. */
export interface JudgeCheck extends Difference {
  model: string;
  metric: string;
  readsDescriptions: "yes" | "no" | "unclear";
  /** The set whose descriptions were swapped, and on how many cases. */
  set: string;
  cases: number;
  /** True when the swap cost the judge little or nothing, so that its verdicts say nothing of wording. */
  failed: boolean;
}

/**
 * Cases that one arm gets wrong for one reason. Tools go by their original names. Findings read the first choice,
 * whatever the deciding metric. The terminal shows three, `report.md` ten, and `report.html` all.
 */
export interface Finding {
  model: string;
  /** The findings of a search or a local model hold only for such a judge. */
  judge?: JudgeKind;
  set: string;
  kind:
    | "takes-requests"
    | "takes-none"
    | "rival-takes"
    | "rarely-chosen"
    | "missed"
    | "doubtful-label"
    | "no-call"
    | "torn"
    | "not-found"
    | "forbidden-call"
    | "wrong-argument";
  /** The tool that takes requests, for the first two kinds, or that is forbidden. For the rest, the one that was expected. */
  tool: string;
  /** For a wrong argument. */
  parameter?: string;
  /** The tool on the other side of most of these cases, if there is one. */
  other?: string;
  /** Their ids. */
  cases: string[];
  /** For a set other than the baseline: how many of them the baseline gets right, or leaves in no doubt. */
  regressions?: number;
  /** The file to edit, where the run knows it. For a doubtful label it is the file of cases. */
  file?: string;
  message: string;
  fix: string;
  /** A few of the cases. `chosen` is empty when no one tool was. `argument` tells a wrong one from what was wanted, and `why` is a reader's reason. */
  requests: {
    case: string;
    prompt: string;
    expected: string;
    chosen: string;
    argument?: string;
    why?: string;
    /** For `not-found`: the query, its words that the tool lacks, and the first tools that came back. */
    search?: { query: string; lacks: string[]; outrankedBy: string[] };
  }[];
  /** For an agent's regressions: what the set changed in the text of the tools concerned. */
  changes?: ChangedText[];
  descriptions: { tool: string; text: string }[];
}

/** Scores and their differences are shares, from 0 to 1: 0.01 is a point. */
export interface Summary {
  schema: typeof SUMMARY_SCHEMA;
  suite: string;
  rerun?: RunRecord["rerun"];
  baseline: string;
  /** The one that decides gates, for every judge but a host's search, which has its own. */
  metric: string;
  metrics: string[];
  margin: number;
  cases: number;
  groups: number;
  orders: number;
  /**
   * Present when a set was fitted to the training cases, or a split was asked for. Every figure is then for that split
   * alone, and `others` compares the sets on the remaining cases.
   */
  split?: { name: Split; tuned: string[]; otherCases: number; others: Comparison[] };
  /** How many of the scored cases no report shows, because they are test cases and `--split test` was not given. */
  withheld?: number;
  /** How many more cases the suite has, whose tools every set hides. */
  hiddenCases?: number;
  /** False when shards are missing. */
  complete: boolean;
  /** A bare `trials.csv` gives only their names. */
  models: (Pick<RunModel, "name"> &
    Partial<Omit<RunModel, "descriptionTokens" | "ignoresInstructions" | "orderFixed">>)[];
  rivals: string[];
  shortlist?: RunRecord["shortlist"];
  arms: Arm[];
  /** Without the control arm. */
  comparisons: Comparison[];
  /** The cases of the gate `broken`. */
  broken: BrokenCase[];
  /** Those that seem broken to a judge that samples, and that fresh askings have neither confirmed nor cleared. */
  unconfirmed: BrokenCase[];
  /** With two sets or more. It holds the agents' and hosts' or, in a run with none, every judge's. No withheld case is here. */
  moved?: MovedCase[];
  /** What changed in the text of those requests' tools, and in the instructions. */
  reworded?: Rewording[];
  /** Where there are at most ten cases, and two sets or more. */
  ranks?: CaseRanks[];
  /** What no case puts to the test, each in a phrase. */
  untried?: string[];
  judgeChecks: JudgeCheck[];
  /** Where the run has an agent and a judge of another kind. */
  agreements?: Agreement[];
  /** Cases whose tools a set does not offer. They are in none of its comparisons. */
  leftOut: { set: string; cases: string[] }[];
  /** What to fix: an agent's first, and then the costliest. */
  findings: Finding[];
  warnings: Warning[];
  cost: RunCost;
}

export function decidingMetric({ models, metric }: Pick<Summary, "models" | "metric">, model: string): string {
  const { search } = models.find(({ name }) => name === model) ?? {};
  return search ? `recall@${search.returns}` : metric;
}

/** The comparisons on the metric that decides gates. */
export function decidingComparisons(summary: Summary): Comparison[] {
  return summary.comparisons.filter((comparison) => comparison.metric === decidingMetric(summary, comparison.model));
}
