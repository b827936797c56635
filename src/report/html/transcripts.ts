import { groupBy } from "../../base/tally.js";
import type { Episode, EpisodeCall, RunCase } from "../../bench/results.js";
import { isScored } from "../../score/grid.js";
import { shorten } from "../../text/escape.js";
import { counted, listed, percent } from "../../text/format.js";
import { behaviourRows, hasBody, parameterRows } from "../rows.js";
import { describeCase, type Flip } from "./flips.js";
import { bounded, type Content, html, type Markup, plainTable, searchBox, section, tallPanel } from "./markup.js";
import type { Page } from "./page.js";

const MAX_CALLS = 10;
const MAX_EPISODES_OF_A_CASE = 16;

export function behaviour({ summary }: Page): Content {
  const [calls, parameters] = [behaviourRows(summary), parameterRows(summary, 5)];
  if (!hasBody(calls)) return undefined;
  const lead = "Valid and refused are shares of calls. Sentences is the share of queries written in plain words.";
  const values = hasBody(parameters) && tallPanel(plainTable(parameters));
  return section("calls", "Calls and arguments", lead, html`<div class="panel">${plainTable(calls)}</div>${values}`);
}

function drawCall(call: EpisodeCall, relevant: Set<string>): Markup {
  const found = call.items.filter((item) => relevant.has(item)).map((item) => shorten(item, 100));
  const facts = [
    !call.valid && "does not fit the schema",
    call.outcome === "unrun" ? "not run" : `${call.outcome}, ${counted(call.items.length, "item")}`,
    found.length > 0 && `relevant: ${listed(found, 4)}`,
  ];
  const result = shorten(call.result, 400);
  return html`<p><code><b>${shorten(call.tool, 100)}</b> ${shorten(call.argumentsText, 400)}</code>
    <small class="line">${facts.filter(Boolean).join("; ")}</small></p>${result && html`<pre>${result}</pre>`}`;
}

function drawEpisode(page: Page, episode: Episode, row: number): Markup {
  const { grid, deciding } = page;
  const each = grid.cases[row] as RunCase;
  const trial = grid.cells(episode.model, episode.set)[row * grid.orders.length + grid.orders.indexOf(episode.order)];
  const facts = [
    grid.orders.length > 1 && `order ${episode.order}`,
    isScored(trial) && deciding.covers(each) && `${deciding.name} ${percent(deciding.score(trial), 0)}`,
    trial?.argumentsMatch !== undefined && `arguments ${trial.argumentsMatch ? "match" : "do not match"}`,
    trial?.error !== undefined && `failed: ${shorten(trial.error, 200)}`,
    counted(episode.tokens, "token"),
  ];
  const relevant = new Set(each.relevant);
  const calls = episode.calls.slice(0, MAX_CALLS).map((call) => drawCall(call, relevant));
  const rest = episode.calls.length - calls.length;
  return html`<div class="episode">${page.label(episode)} <small>${facts.filter(Boolean).join(", ")}</small>
    ${calls.length ? calls : html`<p class="note">No call.</p>`}${rest > 0 && html`<p class="note">${counted(rest, "more call")}.</p>`}</div>`;
}

function wanted(label: string, values: object = {}): Content {
  const text = shorten(JSON.stringify(values), 400);
  return Object.keys(values).length > 0 && html`<p><small>${label}</small> <code>${text}</code></p>`;
}

export function transcripts(page: Page, flips: Flip[]): Content {
  const { grid, run, summary } = page;
  const byCase = groupBy(run.episodes, (episode) => episode.case);
  const flipped = new Set(flips.map(({ row }) => row));
  const rows = [...new Set([...flipped, ...grid.cases.keys()])].filter((row) => byCase.has(grid.cases[row]?.id ?? ""));
  if (rows.length === 0) return undefined;
  const armIndex = ({ model, set }: Episode): number =>
    summary.arms.findIndex((arm) => arm.model === model && arm.set === set);
  const draw = (row: number): Markup => {
    const each = grid.cases[row] as RunCase;
    const episodes = (byCase.get(each.id) ?? []).sort((a, b) => a.order - b.order || armIndex(a) - armIndex(b));
    const drawn = episodes.slice(0, MAX_EPISODES_OF_A_CASE).map((episode) => drawEpisode(page, episode, row));
    const rest = episodes.length - drawn.length;
    return html`<details data-item><summary>${flipped.has(row) && html`<span class="badge">flipped</span> `}${describeCase(each)}</summary>
      ${wanted("Should contain", each.arguments)}${wanted("Should meet", each.match)}
      <div class="panels">${drawn}</div>${rest > 0 && html`<p class="note">${rest} more in episodes.jsonl.</p>`}</details>`;
  };
  const { shown, rest } = bounded(rows, 600, "episodes.jsonl", draw);
  const lead = "Cases that flipped come first. Results are cut here, never for the score.";
  const body = [searchBox("Search prompts, calls and results"), html`<div class="scroll">${shown}</div>`, rest];
  return section("transcripts", "Transcripts", lead, tallPanel(body));
}
