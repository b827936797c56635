// What to fix, and every case that goes wrong.

import { tally } from "../../base/tally.js";
import { CONTROL_SET, type RunCase, type Trial } from "../../bench/results.js";
import { scoredTrials } from "../../score/choices.js";
import { distinctFindings } from "../../score/findings.js";
import type { Arm } from "../../score/summary.js";
import { sum } from "../../stats/sample.js";
import { shorten } from "../../text/escape.js";
import { counted, listed, whole } from "../../text/format.js";
import { asideOf, evidenceOf, type Fault, headlineOf, quoteOf, reasonOf } from "../findings.js";
import { noFindings, severalIn } from "../sentences.js";
import { describeCase } from "./flips.js";
import { bounded, type Content, html, type Markup, searchBox, section, tallPanel } from "./markup.js";
import type { Page } from "./page.js";

const OPEN_FINDINGS = 3;
const LISTED_FINDINGS = 8;
const MAX_ARMS = 12;

export function fixes({ summary }: Page): Content {
  const faults: Fault[] = distinctFindings(summary.findings);
  const title = "What to fix";
  if (faults.length === 0) return noFindings(summary) && section("findings", title, noFindings(summary));
  const draw = (fault: Fault): Markup => {
    const [finding] = fault;
    const requests = finding.requests.map(
      (request) =>
        html`<li>${quoteOf(request, 300)} <small>${shorten(asideOf(finding, request), 400)}${reasonOf(request)}</small></li>`,
    );
    const descriptions = evidenceOf(finding).map(
      ([label, text]) => html`<div><b>${shorten(label, 100)}</b><pre>${text || "(no description)"}</pre></div>`,
    );
    return html`<details class="fix"${faults.indexOf(fault) < OPEN_FINDINGS && html` open`}><summary>
      <span class="badge">${counted(finding.cases.length, "case")}</span> ${shorten(headlineOf(fault, severalIn(summary)), 800)}</summary>
      <ul>${requests}</ul><div class="panels narrow">${descriptions}</div><p><b>${shorten(finding.fix, 800)}</b></p></details>`;
  };
  const { shown, rest } = bounded(faults, 150, "summary.json", draw);
  const more = faults.length - LISTED_FINDINGS;
  const folded =
    more > 0 &&
    html`<details><summary>${counted(more, "smaller finding")}</summary>${shown.slice(LISTED_FINDINGS)}${rest}</details>`;
  const lead =
    `${noFindings(summary) ?? ""} The costliest come first. A miss is a case whose first choice is wrong under most tool orders.`.trim();
  return section("findings", title, lead, html`<div class="panel">${shown.slice(0, LISTED_FINDINGS)}${folded}</div>`);
}

/** What went wrong in a trial, if anything did. */
function faultIn(trial: Trial, returns?: number): string | undefined {
  if (returns) return (trial.rank ?? 0) > returns ? `not found by "${shorten(trial.query ?? "", 60)}"` : undefined;
  const { rank, chosen, evidence, argumentsMatch, failedParameters = [], forbiddenCalls, noCall } = trial;
  if (forbiddenCalls) return `${shorten(listed(forbiddenCalls), 60)}, which is forbidden`;
  if (evidence) {
    const { hits, relevant } = evidence;
    return hits.length < relevant
      ? `${shorten(chosen, 60) || "no call"} found ${hits.length} of ${relevant}`
      : undefined;
  }
  if (rank !== 1) return noCall ? "no call" : shorten(chosen, 60) || "no tool, or a tie";
  if (failedParameters.length) return `a wrong ${shorten(listed(failedParameters), 60)}`;
  return argumentsMatch === false ? "other arguments" : undefined;
}

export function failingCases(page: Page): Content {
  const { grid, summary } = page;
  const arms = summary.arms.filter(({ set }) => set !== CONTROL_SET);
  const faultsOf = ({ model, set }: Arm, row: number): { faults: string[]; tried: number } => {
    const trials = scoredTrials(grid, model, set, row);
    return {
      faults: trials.flatMap(
        (trial) => faultIn(trial, summary.models.find(({ name }) => name === model)?.search?.returns) ?? [],
      ),
      tried: trials.length,
    };
  };
  const failing = grid.cases
    .map((_, row) => ({ row, count: sum(arms.map((arm) => faultsOf(arm, row).faults.length)) }))
    .filter(({ count }) => count > 0)
    .sort((a, b) => b.count - a.count);
  if (failing.length === 0) return undefined;
  const draw = ({ row }: { row: number }): Markup => {
    const lines = arms.flatMap((arm) => {
      const { faults, tried } = faultsOf(arm, row);
      const told = tally(faults)
        .ranked()
        .map(([fault, count]) => (count < tried ? `${fault} (${count} of ${tried})` : fault));
      return told.length ? html`<p>${arms.length > 1 && html`${page.label(arm)} `}${listed(told, 3)}</p>` : [];
    });
    const rest = lines.length > MAX_ARMS && html`<p class="note">${counted(lines.length - MAX_ARMS, "more arm")}</p>`;
    return html`<div class="case" data-item><div>${describeCase(grid.cases[row] as RunCase)}</div><div>${lines.slice(0, MAX_ARMS)}${rest}</div></div>`;
  };
  const { shown, rest } = bounded(failing, 1400, "trials.csv", draw);
  const lead = `${whole(failing.length)} of ${counted(grid.cases.length, "case")} went wrong under some tool order. The most often wrong come first.`;
  const head = html`<div class="case head"><div>request → expected</div><div>chosen in its place</div></div>`;
  const body = tallPanel([
    searchBox("Search requests, tools and sets"),
    head,
    html`<div class="scroll">${shown}</div>`,
    rest,
  ]);
  return section("failures", "Failing cases", lead, body);
}
