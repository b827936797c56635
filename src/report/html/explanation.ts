import type { Explanation } from "../../improve/explain.js";
import { NO_CHANGE } from "../../score/comparisons.js";
import { shorten } from "../../text/escape.js";
import {
  CAVEATS,
  type ExplainedSentence,
  explainedTools,
  type Move,
  methodOf,
  NOTHING_EXPLAINED,
  placeOf,
  worstSentence,
} from "../explanation.js";
import { htmlDocument } from "./assets.js";
import { describeCase } from "./flips.js";
import { aside, bounded, type Content, html, type Markup, panel } from "./markup.js";

function toneOf({ effect, moves }: ExplainedSentence): string {
  if (moves.length === 0) return "";
  return Math.abs(effect ?? 0) < NO_CHANGE ? "unclear" : (effect ?? 0) > 0 ? "better" : "worse";
}

function drawMove({ verb, cases }: Move): Content {
  const { shown, rest } = bounded(cases, 10, "explain.json", (each) => html`<li>${describeCase(each)}</li>`);
  return html`<p class="note">It ${verb}:</p><ul>${shown}</ul>${rest}`;
}

function drawAccount(sentence: ExplainedSentence): Markup {
  const { points, text, account, moves } = sentence;
  const line = html`<span class="badge">${points}</span> ${shorten(text, 200)} <small>${account}</small>`;
  return html`<details class="fix ${toneOf(sentence)}"><summary>${line}</summary>${moves.map(drawMove)}</details>`;
}

/** `explain.html`: each description, with every sentence shaded by its effect. */
export function renderExplanationHtml(explanation: Explanation): string {
  const largest = explanation.sentences.reduce((most, { effect }) => Math.max(most, Math.abs(effect ?? 0)), 1e-9);
  const drawTool = ({ tool, set, file, description, sentences }: ReturnType<typeof explainedTools>[number]): Markup => {
    const shaded = sentences.map((sentence, at) => {
      const { text, start, effect, points, account, moves } = sentence;
      const share = moves.length ? 0.25 + (0.75 * Math.abs(effect ?? 0)) / largest : 0;
      const gap = at > 0 && description.slice(sentences[at - 1]?.end, start).replaceAll("\r", "");
      const mark = html`<mark class="${toneOf(sentence)}" style="--share:${share.toFixed(2)}" title="${points}: ${account}">`;
      return html`${gap}${mark}${text.replaceAll("\r", "")}</mark> <small>${moves.length > 0 && `${points}, `}${sentence.tokens}t</small>`;
    });
    const moving = sentences.filter(({ moves }) => moves.length > 0);
    const title = html`${shorten(tool, 100)} <small>${placeOf(shorten(set, 80), file)}</small>`;
    return panel(
      title,
      html`<p class="description">${sentences.length ? shaded : "It has no description."}</p>${moving.map(drawAccount)}`,
    );
  };
  const { shown, rest } = bounded(explainedTools(explanation), 3000, "explain.json", drawTool);
  const legend = html`<p class="description"><mark class="better" style="--share:.7">Helps</mark> <mark class="worse" style="--share:.7">Hurts</mark> <mark class="unclear" style="--share:.4">Does both</mark> <mark style="--share:0">Moves no case</mark> <small>After each sentence stand its points and its tokens (t).</small></p>`;
  const masthead = html`<header><h1>What each sentence does</h1><p class="note">${methodOf(explanation)}</p></header>`;
  return htmlDocument(explanation.suite, masthead, [
    html`<div class="finding"><strong>${worstSentence(explanation) ?? (shown.length ? "There is no sentence to take out." : NOTHING_EXPLAINED)}</strong></div>`,
    aside("", "limits", CAVEATS),
    explanation.warnings.slice(0, 20).map(({ message }) => aside("unclear", "warning", message)),
    shown.length > 0 && legend,
    shown,
    rest,
  ]);
}
