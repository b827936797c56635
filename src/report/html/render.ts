import type { Run } from "../../bench/results.js";
import type { Summary } from "../../score/summary.js";
import { armRows, CONDUCT_LEAD, conductRows, foundRows, hasBody } from "../rows.js";
import {
  agreementSentences,
  controlSentences,
  methodNotes,
  sizeSentence,
  type VerdictText,
  verdicts,
} from "../sentences.js";
import { htmlDocument } from "./assets.js";
import { failingCases, fixes } from "./findings.js";
import { findFlips, flippedCases } from "./flips.js";
import { aside, bounded, type Content, html, type Markup, plainTable, section } from "./markup.js";
import { openPage, type Page, quotable } from "./page.js";
import { differences, orderSpread, recallCurves, tokenCost } from "./plots.js";
import { confusionMatrices, toolScores } from "./tools.js";
import { behaviour, transcripts } from "./transcripts.js";
import { wording } from "./wording.js";

function masthead({ summary, run }: Page): Markup {
  const { startedAt } = run.record;
  const facts = [
    sizeSentence(summary),
    ...summary.models
      .slice(0, 6)
      .map(({ name, view, host, search }) =>
        view && !search ? `${name} (${host && view === "names" ? "tools deferred" : `view ${view}`})` : name,
      ),
    summary.shortlist && `shortlist of ${summary.shortlist.size}`,
    startedAt && `${startedAt.slice(0, 16).replace("T", " ")} UTC`,
  ];
  return html`<header><h1>${summary.suite}</h1><p class="note">${facts.filter(Boolean).join(" · ")}</p></header>`;
}

function headlines({ summary }: Page): Markup {
  const drawVerdict = ({ verdict, claim, figure, details }: VerdictText): Markup =>
    html`<div class="finding ${verdict}">${verdict && html`<span class="badge">${verdict}</span>`}
      <div><strong>${claim}</strong> <span class="figure">${figure}</span><p class="note">${details.join(" ")}</p></div></div>`;
  const lists = [
    bounded(verdicts(summary), 30, "report.md", drawVerdict),
    bounded(controlSentences(summary), 10, "report.md", (sentence) => aside("", "judge", sentence)),
    bounded(agreementSentences(summary), 10, "report.md", (sentence) => aside("", "agreement", sentence)),
    bounded(summary.warnings, 30, "report.md", ({ message }) => aside("unclear", "warning", message)),
  ];
  return html`<section id="verdict">${lists.map(({ shown, rest }) => [shown, rest])}</section>`;
}

function withheld({ summary }: Page): Content {
  const lead =
    "No test case is shown, so that no wording is fitted to one. Any case that this page lists is a training case. " +
    "tooltrial report --split test shows the test cases.";
  return summary.withheld && section("withheld", "Test cases are withheld", lead);
}

function scores(page: Page): Markup {
  const sides = [orderSpread(page), tokenCost(page)].filter(Boolean);
  const body = html`<div class="panels">${recallCurves(page)}${sides.length > 0 && html`<div>${sides}</div>`}</div>
    <div class="panel">${plainTable(armRows(page.summary))}</div>`;
  return section("scores", "Scores", undefined, body);
}

function foundThenChosen({ summary }: Page): Content {
  const rows = foundRows(summary);
  return (
    hasBody(rows) &&
    section("found", "Found, then chosen", undefined, html`<div class="panel">${plainTable(rows)}</div>`)
  );
}

function conduct({ summary }: Page): Content {
  const rows = conductRows(summary);
  return (
    hasBody(rows) && section("conduct", "Conduct", CONDUCT_LEAD, html`<div class="panel">${plainTable(rows)}</div>`)
  );
}

function method({ summary }: Page): Markup {
  const statistics =
    "Differences are paired. Intervals treat both groups of cases and tool orders as samples. " +
    "Each p has Holm's correction across the model's sets, and the verdict follows it.";
  const notes = [statistics, ...methodNotes(summary)];
  const { shown, rest } = bounded(notes, 30, "report.md", (note) => html`<li>${note}</li>`);
  return section("method", "Method", undefined, html`<div class="panel"><ul>${shown}</ul>${rest}</div>`);
}

/** `report.html`: one file that works offline. */
export function renderHtml(run: Run, summary: Summary): string {
  const page = openPage(run, summary);
  const quoted = quotable(page, run);
  const flips = findFlips(quoted);
  const sections: Content[] = [
    headlines(page),
    fixes(page),
    withheld(page),
    failingCases(quoted),
    differences(page),
    foundThenChosen(page),
    scores(page),
    conduct(page),
    confusionMatrices(page),
    toolScores(page),
    behaviour(page),
    wording(page),
    quoted.grid.cases.length > 0 && flippedCases(quoted, flips),
    transcripts(quoted, flips),
    method(page),
  ];
  return htmlDocument(summary.suite, masthead(page), sections);
}
