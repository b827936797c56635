import { join } from "node:path";
import { formatPlace, isUserError } from "../../base/errors.js";
import { suggestName } from "../../base/suggest.js";
import type { Case } from "../../bench/cases.js";
import type { Warning } from "../../bench/results.js";
import { sameSurfaceWarnings } from "../../bench/warnings.js";
import { canonicalJson } from "../../files/json.js";
import { checkSuite, expectableNames } from "../../suite/checks.js";
import { loadSuite } from "../../suite/load.js";
import { planSuite } from "../../suite/run-suite.js";
import type { Suite } from "../../suite/suite.js";
import { type OpenArms, openArms } from "../../suite/surfaces.js";
import { listed } from "../../text/format.js";
import { type LintFinding, type LintOptions, type LintReport, lintReport } from "./finding.js";
import { checkSurface, type Origin, setFinding, toolCosts } from "./surface.js";

/** For those of `bench`'s warnings that name no remedy of their own. */
const FIXES: Record<string, string> = {
  "unknown-key": 'Remove it, or begin it with "x-".',
  "tiny-margin": "Write it in points, as in 2.",
  "cases-filtered": 'Widen "tools", or remove those cases.',
  "identical-surfaces": "Reword a tool in one of them, or leave one out.",
};

function checkExpected({ cases }: Suite, open: OpenArms): LintFinding[] {
  const shown = open.arms.flatMap(({ surface }) => surface.tools());
  return cases.flatMap((testCase) => {
    const known = expectableNames(testCase, open);
    return (testCase.expected ?? []).flatMap((name): LintFinding[] => {
      if (known.includes(name)) return [];
      const original = shown.find((tool) => tool.definition.name === name)?.originalName;
      const fix = original ? `Write "${original}": cases keep the original name.` : suggestName(name, known);
      const message = `no tool is named "${name}".`;
      return [{ rule: "unknown-expected", severity: "error", place: testCase.place, message, fix }];
    });
  });
}

function checkCoverage({ cases, placeOf }: Suite, { arms }: OpenArms): LintFinding[] {
  const picks = cases.filter((each) => each.expected && !each.tools);
  const covered = new Set(picks.flatMap((each) => each.expected ?? []));
  const offered = new Set(arms.flatMap(({ surface }) => surface.tools().map((tool) => tool.originalName)));
  const uncovered = [...offered].filter((name) => !covered.has(name));
  if (picks.length === 0 || uncovered.length === 0) return [];
  const message = `no case expects ${listed(uncovered, 40)}, so wording that loses ${uncovered.length > 1 ? "their" : "its"} calls would go unseen.`;
  const fix = 'Add cases, or leave out with "tools" what is not under test.';
  return [{ rule: "uncovered-tool", severity: "warning", place: placeOf("cases"), message, fix }];
}

function checkRepeats({ cases }: Suite): LintFinding[] {
  const firsts = new Map<string, Case>();
  const answerOf = ({ expected, relevant }: Case): string => (expected ?? relevant ?? []).toSorted().join(", ");
  return cases.flatMap((each): LintFinding[] => {
    const prompt = each.prompt
      .toLowerCase()
      .replace(/\s+/g, " ")
      .trim()
      .replace(/ ?[.?!]$/, "");
    const question = canonicalJson([prompt, each.messages, each.tools, !each.expected]);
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

/** Takes apart one of `bench`'s messages: "file:line: What is wrong. What to do." */
function fromBench({ code, message: text }: Warning, severity: LintFinding["severity"], suite: Suite): LintFinding {
  const file = [suite.file, ...suite.cases.map(({ place }) => place.file)].find((each) => text.startsWith(`${each}:`));
  const [, line, rest = ""] = /^(?::(\d+))?(?:: )?(.*)$/s.exec(text.slice(file?.length)) ?? [];
  const [, fault = rest, remedy = ""] = /^(.*?\.) ([A-Z].*)$/s.exec(rest) ?? [];
  const place = { file: file ?? suite.file, ...(line && { line: Number(line) }) };
  const fix = FIXES[code];
  return { rule: code, severity, place, message: fix ? rest : fault, fix: fix ?? remedy };
}

function checkEvidence(suite: Suite, open: OpenArms): LintFinding[] {
  try {
    checkSuite({ ...suite, cases: suite.cases.filter(({ relevant }) => relevant) }, { ...open, problems: [] });
    return [];
  } catch (error) {
    if (!isUserError(error)) throw error;
    return [fromBench({ code: "unrunnable-evidence", message: error.message }, "error", suite)];
  }
}

function benchWarnings(suite: Suite, open: OpenArms): LintFinding[] {
  // A case with a misspelt tool is reported as that, and not again as left out.
  const cases = suite.cases.filter((each) => checkExpected({ ...suite, cases: [each] }, open).length === 0);
  const sound = { ...suite, cases, orders: 1 };
  const { plan, warnings } = planSuite(sound, { ...open, problems: [] });
  return [...warnings, ...(plan.blocks.length ? sameSurfaceWarnings(plan, "the model", suite.view ?? "full") : [])].map(
    (warning) => fromBench(warning, "warning", suite),
  );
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
  const open = await openArms(suite);
  try {
    const findings = [
      ...open.problems.map(setFinding),
      ...checkExpected(suite, open),
      ...checkEvidence(suite, open),
      ...checkCoverage(suite, open),
      ...checkRepeats(suite),
      ...benchWarnings(suite, open),
      ...open.arms.flatMap(({ name, surface }) => checkSurface(surface, options, originOf(suite, name))),
    ];
    const costs = await Promise.all(open.arms.map(({ name, surface }) => toolCosts(surface, name)));
    return lintReport(findings, costs.flat(), options);
  } finally {
    await open.close();
  }
}
