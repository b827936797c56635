import type { Run } from "../../bench/results.js";
import type { Summary } from "../../score/summary.js";
import { shorten } from "../../text/escape.js";
import { opensWithChanges } from "../changes.js";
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
import { changedRequests } from "./changes.js";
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
    bounded(summary.warnings, 30, "report.md", ({ message }) => aside("unclear", "warning", message)),
  ];
  return html`<section id="verdict">${opensWithChanges(summary) && html`<h2>Verdict</h2>`}${lists.map(({ shown, rest }) => [shown, rest])}</section>`;
}

function judges({ summary }: Page): Content {
  const notes = [...controlSentences(summary), ...agreementSentences(summary)];
  return notes.length > 0 && section("judges", "About the judges", undefined, listPanel(notes));
}

function listPanel(notes: string[]): Markup {
  const { shown, rest } = bounded(notes, 30, "report.md", (note) => html`<li>${shorten(note, 2000)}</li>`);
  return html`<div class="panel"><ul>${shown}</ul>${rest}</div>`;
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
  return section("method", "Method", undefined, listPanel([statistics, ...methodNotes(summary)]));
}

/** `report.html`: one file that works offline. */
export function renderHtml(run: Run, summary: Summary): string {
  const page = openPage(run, summary);
  const quoted = quotable(page, run);
  const flips = findFlips(quoted);
  const flipped = quoted.grid.cases.length > 0 && flippedCases(quoted, flips);
  // Episodes have no one tool to change, so there the cases that flipped are what changed.
  const [changes, smallerChanges] = summary.moved ? [changedRequests(page), flipped] : [flipped];
  const sections: Content[] = [
    opensWithChanges(summary) ? [changes, headlines(page)] : [headlines(page), changes],
    fixes(page),
    withheld(page),
    judges(page),
    failingCases(quoted),
    smallerChanges,
    wording(page),
    differences(page),
    foundThenChosen(page),
    scores(page),
    conduct(page),
    toolScores(page),
    behaviour(page),
    transcripts(quoted, flips),
    method(page),
    confusionMatrices(page),
  ];
  return htmlDocument(summary.suite, masthead(page), sections);
}
