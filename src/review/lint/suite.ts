import { join } from "node:path";
import { formatPlace, isUserError } from "../../base/errors.js";
import { pace } from "../../base/pace.js";
import { suggestName } from "../../base/suggest.js";
import type { Case } from "../../bench/cases.js";
import { FEWEST_GROUPS } from "../../bench/control.js";
import { pastedFix, pastedPrompts } from "../../bench/pasted-prompts.js";
import type { Plan } from "../../bench/plan.js";
import type { Warning } from "../../bench/results.js";
import { plainPrompt } from "../../bench/split.js";
import { sameSurfaceWarnings } from "../../bench/warnings.js";
import { canonicalJson } from "../../files/json.js";
import { chooseMetrics } from "../../score/metrics.js";
import { leastP } from "../../stats/intervals.js";
import { ALPHA } from "../../stats/student.js";
import { checkSuite, expectableNames } from "../../suite/checks.js";
import { loadSuite } from "../../suite/load.js";
import { type OpenSets, openSets } from "../../suite/open-sets.js";
import { planSuite } from "../../suite/run-suite.js";
import type { Suite } from "../../suite/suite.js";
import { nameMatcher } from "../../surface/filter.js";
import { counted, listed } from "../../text/format.js";
import { guesser, type LintFinding, type LintOptions, type LintReport, lintReport, type SetCosts } from "./finding.js";
import { subjectOf } from "./subject.js";
import { checkSurface, costsOf, type Origin, setFinding } from "./surface.js";

/** For those of `bench`'s warnings that name no remedy of their own. */
const FIXES: Record<string, string> = {
  "unknown-key": 'Remove it, or begin it with "x-".',
  "tiny-margin": "Write it in points, as in 2.",
  "cases-filtered": 'Widen "tools", or remove those cases.',
  "identical-surfaces": "Reword a tool in one of them, or leave one out.",
};

/** The findings of each case that expects a tool which is not there. */
function checkExpected({ cases }: Suite, open: OpenSets): Map<Case, LintFinding[]> {
  const shown = open.sets.flatMap(({ surface }) => surface.tools());
  const originals = new Map(shown.map((tool) => [tool.definition.name, tool.originalName]));
  const plainCase = cases.find(({ tools }) => !tools);
  const usual = new Set(plainCase && expectableNames(plainCase, open));
  const suggestUsual = guesser((name) => suggestName(name, [...usual]));
  const faults = new Map<Case, LintFinding[]>();
  for (const testCase of cases) {
    const known = testCase.tools ? new Set(expectableNames(testCase, open)) : usual;
    const findings = (testCase.expected ?? []).flatMap((name): LintFinding[] => {
      if (known.has(name)) return [];
      const fix = originals.has(name)
        ? `Write "${originals.get(name)}": cases keep the original name.`
        : ((known === usual ? suggestUsual(name) : suggestName(name, [...known])) ?? "Write a tool's name.");
      const message = `no tool is named "${name}".`;
      return [{ rule: "unknown-expected", severity: "error", place: testCase.place, message, fix }];
    });
    if (findings.length > 0) faults.set(testCase, findings);
  }
  return faults;
}

function checkCoverage({ cases, untested = [], placeOf }: Suite, { sets }: OpenSets): LintFinding[] {
  const picks = cases.filter((each) => each.expected && !each.tools);
  const covered = new Set(picks.flatMap((each) => each.expected ?? []));
  const offered = new Set(sets.flatMap(({ surface }) => surface.tools().map((tool) => tool.originalName)));
  const isListed = nameMatcher(untested);
  const uncovered = [...offered].filter((name) => !covered.has(name) && !isListed(name));
  if (picks.length === 0 || uncovered.length === 0) return [];
  const message = `no case expects ${listed(uncovered, 40)}, so wording that loses ${uncovered.length > 1 ? "their" : "its"} calls would go unseen.`;
  const fix = 'Add cases, or list under "untested" what may go without them.';
  return [{ rule: "uncovered-tool", severity: "warning", place: placeOf("cases"), message, fix }];
}

/** It counts the cases that a gate would score: the deciding metric's, and only the test split's if a set was tuned. */
function checkGroups(plan: Plan, { k, metric, placeOf }: Suite): LintFinding[] {
  if (plan.cases.length === 0) return [];
  const isTested =
    plan.sets.some(({ set }) => set.splitSeed !== undefined) && plan.cases.some(({ split }) => split === "test");
  const cases = plan.cases.filter(({ split }) => !isTested || split === "test");
  const groups = new Set(cases.filter(coverageOf(plan.cases, k, metric)).map(({ group }) => group)).size;
  // Holm's correction asks more of each set, the more there are.
  let needed = FEWEST_GROUPS;
  while (leastP(needed) * (plan.sets.length - 1) >= ALPHA) needed++;
  if (groups >= needed) return [];
  const message = `the ${isTested ? "test " : ""}cases form ${counted(groups, "group")}, and with fewer than ${needed} no set can be called worse, so a gate cannot be decided.`;
  const fix = "Add cases for other tasks: paraphrases count as one.";
  return [{ rule: "few-groups", severity: "warning", place: placeOf("cases"), message, fix }];
}

/** Every case counts where the metric fits none, which `bench` refuses. */
function coverageOf(cases: Case[], k: number[], metric: string): (each: Case) => boolean {
  try {
    return chooseMetrics(cases, k, metric).deciding.covers;
  } catch (error) {
    if (!isUserError(error)) throw error;
    return () => true;
  }
}

function checkRepeats({ cases }: Suite): LintFinding[] {
  const firsts = new Map<string, Case>();
  const answerOf = ({ expected, relevant }: Case): string => (expected ?? relevant ?? []).toSorted().join(", ");
  return cases.flatMap((each): LintFinding[] => {
    const question = canonicalJson([plainPrompt(each.prompt), each.messages, each.tools, !each.expected]);
    const first = firsts.get(question) ?? each;
    firsts.set(question, first);
    if (first === each) return [];
    const repeats = `this prompt repeats that of ${formatPlace(first.place)}`;
    const finding = { severity: "warning", place: each.place } as const;
    if (answerOf(first) === answerOf(each)) {
      return [
        { rule: "repeated-prompt", ...finding, message: `${repeats}.`, fix: "Remove it, or put it another way." },
      ];
    }
    const message = `${repeats}, where the answer is ${answerOf(first)} and not ${answerOf(each)}.`;
    return [
      { rule: "conflicting-prompt", ...finding, message, fix: "Keep one case, and list every right answer in it." },
    ];
  });
}

/** The suite's own file first. */
function filesOf({ file, cases }: Suite): string[] {
  return [...new Set([file, ...cases.map(({ place }) => place.file)])];
}

/** Takes apart one of `bench`'s messages: "file:line: What is wrong. What to do." */
function fromBench({ code, message: text }: Warning, severity: LintFinding["severity"], files: string[]): LintFinding {
  const file = files.find((each) => text.startsWith(`${each}:`));
  const [, line, rest = ""] = /^(?::(\d+))?(?:: )?(.*)$/s.exec(text.slice(file?.length)) ?? [];
  const [, fault = rest, remedy = ""] = /^(.*?\.) ([A-Z].*)$/s.exec(rest) ?? [];
  const place = { file: file ?? files[0], ...(line && { line: Number(line) }) };
  const fix = FIXES[code];
  return { rule: code, severity, place, message: fix ? rest : fault, fix: fix ?? remedy };
}

function checkEvidence(suite: Suite, open: OpenSets): LintFinding[] {
  try {
    checkSuite({ ...suite, cases: suite.cases.filter(({ relevant }) => relevant) }, { ...open, problems: [] });
    return [];
  } catch (error) {
    if (!isUserError(error)) throw error;
    return [fromBench({ code: "unrunnable-evidence", message: error.message }, "error", filesOf(suite))];
  }
}

/** `bench` warns once for a set. Here each file gets a finding of its own. */
function checkPasted(plan: Plan, suite: Suite): LintFinding[] {
  const subjects = new Map(
    plan.sets.map(({ name, surface }) => [name, surface && subjectOf(surface, originOf(suite, name).saved)]),
  );
  return pastedPrompts(plan).map((pasted) => {
    const { set, tool, place, cases } = pasted;
    const subject = subjects.get(set);
    const isBrought = cases.every(({ tools }) => tools);
    const source = isBrought ? cases[0]?.place : tool ? subject?.placeOfTool(tool) : subject?.placeOfWhole;
    const names = cases.map(({ id, place, split }) =>
      split === "test" ? "a test case" : `${id} (${formatPlace(place)})`,
    );
    const named = listed([...new Set(names)]);
    return {
      rule: "prompt-in-description",
      severity: "warning",
      place: { ...(place ?? source), ...(tool && { tool: tool.definition.name }) },
      message: `the ${tool ? "wording repeats" : "instructions repeat"} the prompt of ${named}, word for word or nearly.`,
      fix: pastedFix(pasted, plan),
    };
  });
}

function benchWarnings(suite: Suite, open: OpenSets): LintFinding[] {
  const plan = planSuite({ ...suite, orders: 1, pairs: undefined }, { ...open, problems: [] });
  const { warnings } = plan;
  const alike = plan.blocks.length ? sameSurfaceWarnings(plan, "the model", suite.view ?? "full") : [];
  const others = warnings.filter(({ code }) => code !== "prompt-in-description");
  const files = filesOf(suite);
  return [
    ...[...others, ...alike].map((warning) => fromBench(warning, "warning", files)),
    ...(others.length < warnings.length ? checkPasted(plan, suite) : []),
    ...checkGroups(plan, suite),
  ];
}

function originOf({ sets, source, descriptions }: Suite, setName: string): Origin {
  const own = sets.find(({ name }) => name === setName)?.surface;
  const location = own ?? source.surface;
  return {
    saved: location === undefined ? undefined : { location, cwd: source.baseDir },
    setFolder: own ? undefined : join(descriptions, setName),
  };
}

/** Checks a suite's cases, and the surface of each of its sets. No tool is called and no model is loaded. */
export async function lintSuite(file: string, options: LintOptions = {}): Promise<LintReport> {
  const suite = loadSuite(file);
  const open = await openSets(suite, { signal: options.signal });
  try {
    const breathe = pace(options.signal);
    const unknown = checkExpected(suite, open);
    // A case with a misspelt tool is reported as that, and not again as left out.
    const sound = { ...suite, cases: suite.cases.filter((each) => !unknown.has(each)) };
    const findings = [
      open.problems.map(setFinding),
      ...unknown.values(),
      checkEvidence(suite, open),
      checkCoverage(suite, open),
      checkRepeats(suite),
    ];
    await breathe();
    findings.push(benchWarnings(sound, open));
    const costs: SetCosts[] = [];
    for (const { name, surface } of open.sets) {
      findings.push(await checkSurface(surface, options, originOf(suite, name)));
      costs.push(await costsOf(surface, name, breathe));
    }
    return lintReport(findings.flat(), costs, options);
  } finally {
    await open.close();
  }
}
