import { escapeHtml, shorten } from "../../text/escape.js";
import { whole } from "../../text/format.js";
import { alignsLeft } from "../../text/tables.js";
import type { Rows } from "../rows.js";

/** Text that is known to be HTML. Anything else that goes into a page is escaped. */
export class Markup {
  constructor(readonly text: string) {}
}

export type Content = Markup | string | number | false | undefined | readonly Content[];

function render(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (typeof content === "object") return content.map(render).join("");
  return content === false || content === undefined ? "" : escapeHtml(String(content));
}

export function html(strings: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(strings.map((text, index) => text.replace(/\n\s+/g, "\n") + render(values[index])).join(""));
}

export interface Bounded {
  shown: Markup[];
  /** Says how many were left out, if any were. */
  rest: Content;
}

/** Draws items until they fill `kilobytes`, which is how the page stays small whatever the run's size. */
export function bounded<T>(items: readonly T[], kilobytes: number, where: string, draw: (item: T) => Markup): Bounded {
  const shown: Markup[] = [];
  let room = kilobytes * 1000;
  for (const item of items) {
    if (room <= 0) break;
    const drawn = draw(item);
    shown.push(drawn);
    room -= Buffer.byteLength(drawn.text);
  }
  const hidden = items.length - shown.length;
  return { shown, rest: hidden > 0 && html`<p class="note">${whole(hidden)} more not shown: see ${where}.</p>` };
}

export function section(id: string, title: string, lead: Content, body?: Content): Markup {
  return html`<section id="${id}"><h2>${title}</h2>${lead && html`<p class="note">${lead}</p>`}${body}</section>`;
}

export function panel(title: Content, body: Content): Markup {
  return html`<div class="panel"><h3>${title}</h3>${body}</div>`;
}

/** A panel that scrolls. */
export function tallPanel(body: Content): Markup {
  return html`<div class="panel tall">${body}</div>`;
}

export function aside(tone: string, label: string, text: string): Markup {
  return html`<div class="finding minor ${tone}"><span class="badge">${label}</span> <div>${shorten(text, 2000)}</div></div>`;
}

export function table(header: Content, { shown, rest }: Bounded, style = ""): Markup {
  return html`<div class="scroll"><table class="${style}"><thead><tr>${header}</tr></thead>
    <tbody>${shown}</tbody></table></div>${rest}`;
}

export function plainTable(content: Rows): Markup {
  const [header = [], ...body] = content.rows;
  const align = (column: number): string => (alignsLeft(content, column) ? "text" : "number");
  const row = (cells: string[]): Markup =>
    html`<tr>${cells.map((cell, column) => html`<td class="${align(column)}">${cell}</td>`)}</tr>`;
  const heads = header.map((cell, column) => html`<th class="${align(column)}">${cell}</th>`);
  return table(heads, bounded(body, 100, "summary.json", row));
}

/** A box that filters the elements marked `data-item` in its section. */
export function searchBox(label: string): Markup {
  return html`<p class="search"><input type="search" placeholder="${label}" aria-label="${label}"> <output></output></p>`;
}
