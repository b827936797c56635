import { choiceInWords } from "../../score/advice.js";
import type { MovedCase, Rewording } from "../../score/summary.js";
import { shorten } from "../../text/escape.js";
import { counted, listed } from "../../text/format.js";
import {
  CHANGES_TITLE,
  type ChangeGroup,
  changeGroups,
  changesLead,
  describeMove,
  groupTitle,
  labelOf,
} from "../changes.js";
import { diffWords, WHITE_SPACE_ONLY, type WordSpan } from "../word-diff.js";
import { bounded, type Content, html, type Markup, panel, section } from "./markup.js";
import type { Page } from "./page.js";

const OPEN_GROUPS = 5;
const MAX_SPAN = 4000;
const TONES = { broken: "worse", lost: "worse", moved: "unclear", mended: "better" };

function drawSpan({ kind, text }: WordSpan): Content {
  const shown = shorten(text, MAX_SPAN);
  return [{ same: shown, removed: html`<del>${shown}</del>`, added: html`<ins>${shown}</ins>` }[kind], " "];
}

function drawEdit({ before, after }: Rewording): Content {
  const spans = diffWords(before, after);
  return spans.length ? spans.map(drawSpan) : WHITE_SPACE_ONLY;
}

function drawMove(each: MovedCase): Markup {
  const { outcome, prompt, case: id, expected, second } = each;
  const { was, now, reason } = describeMove(each);
  const notes = [
    outcome === "moved" && `Expected: ${shorten(listed(expected.map(choiceInWords), 4), 300)}`,
    second && `Runner-up: ${shorten(choiceInWords(second), 64)}`,
  ];
  return html`<div class="move ${TONES[outcome]}"><span class="badge">${outcome}</span>
    <p>${prompt || shorten(id, 100)} ${reason && html`<small class="line">${each.why ? `Its reason: “${reason}”` : reason}</small>`}</p>
    <p><code>${was}</code> → <code><b>${now}</b></code> ${notes.map((note) => note && html`<small class="line">${note}</small>`)}</p></div>`;
}

/** Each broken or mended request, under the wording that may have moved it. */
export function changedRequests({ summary }: Page): Content {
  if (!summary.moved) return undefined;
  const drawn = new Map<Rewording, Content>();
  // A text that concerns several groups is compared once, and is open only in the first.
  const drawText = (text: Rewording): Markup => {
    const isFirst = !drawn.has(text);
    if (isFirst) drawn.set(text, drawEdit(text));
    return html`<details class="edit"${isFirst && html` open`}><summary>${labelOf(text)}</summary>
      <p>${drawn.get(text)}</p></details>`;
  };
  const drawGroup = (group: ChangeGroup): Markup => {
    const lists = [
      bounded(group.texts, 30, "summary.json", drawText),
      bounded(group.moved, 100, "summary.json", drawMove),
    ];
    return panel(
      groupTitle(group),
      lists.map(({ shown, rest }) => [shown, rest]),
    );
  };
  const { shown, rest } = bounded(changeGroups(summary), 200, "summary.json", drawGroup);
  const more = shown.length - OPEN_GROUPS;
  const folded =
    more > 0 &&
    html`<details><summary>${counted(more, "more group")} of requests</summary>${shown.slice(OPEN_GROUPS)}</details>`;
  return section("changes", CHANGES_TITLE, changesLead(summary), [shown.slice(0, OPEN_GROUPS), folded, rest]);
}
