import { diffWordsWithSpace } from "diff/lib/diff/word.js";
import { CONTROL_SET, type RunSet } from "../../bench/results.js";
import type { ToolDefinition } from "../../catalog/tool.js";
import { textsOf } from "../../score/changes.js";
import { shorten } from "../../text/escape.js";
import { counted } from "../../text/format.js";
import { bounded, type Content, html, type Markup, section, table, tallPanel } from "./markup.js";
import type { Page } from "./page.js";

const MAX_SETS = 8;
const MAX_TEXT = 4000;
/** Past this many changed words the text is a rewrite, and marks would only be noise. */
const MAX_EDITS = 200;

type Texts = ReturnType<typeof textsOf>;

function markNew(before: string, after: string): Content {
  const parts = before && diffWordsWithSpace(before, after, { maxEditLength: MAX_EDITS });
  const kept = (parts || []).reduce(
    (length, part) => length + (part.added || part.removed ? 0 : part.value.trim().length),
    0,
  );
  if (!parts || kept < Math.min(before.length, after.length) / 2) return after;
  return parts.map(({ added, removed, value }) => !removed && (added ? html`<ins>${value}</ins>` : value));
}

interface Entry {
  name: string;
  /** By set, the baseline first. Absent where a set does not offer the tool. */
  versions: (Texts | undefined)[];
  /** The labels whose text is not the same in every set. */
  changed: string[];
}

function entryOf(name: string, sets: RunSet[], textsIn: (set: RunSet) => Texts | undefined): Entry {
  const versions = sets.map(textsIn);
  const labels = new Set(versions.flatMap((texts) => [...(texts?.keys() ?? [])]));
  const changed = [...labels].filter((label) => new Set(versions.map((texts) => texts?.get(label))).size > 1);
  return { name, versions, changed };
}

function drawEntry({ name, versions, changed }: Entry): Markup {
  const labels = [...new Set(["", ...changed])].slice(0, 30);
  const cells = versions.map((texts, column) => {
    if (!texts) return html`<td class="note">Not offered</td>`;
    const paragraphs = labels.map((label) => {
      const [before = "", text] = [versions[0], texts].map((each) => shorten(each?.get(label) ?? "", MAX_TEXT));
      return text && html`<p>${label && html`<small>${label}</small> `}${column ? markNew(before, text) : text}</p>`;
    });
    return html`<td>${paragraphs}</td>`;
  });
  return html`<tr><th>${shorten(name, 100)}</th>${cells}</tr>`;
}

export function wording(page: Page): Content {
  const { baseline } = page.summary;
  const all = page.run.record.sets
    .filter(({ name }) => name !== CONTROL_SET)
    .sort((a, b) => Number(b.name === baseline) - Number(a.name === baseline));
  const sets = all.slice(0, MAX_SETS);
  const versionOf = (name: string, { tools }: RunSet): Texts | undefined =>
    Object.hasOwn(tools, name) ? textsOf(name, tools[name] as ToolDefinition) : undefined;
  const names = [...new Set(sets.flatMap(({ tools }) => Object.keys(tools)))].sort();
  const entries = names.map((name) => entryOf(name, sets, (set) => versionOf(name, set)));
  if (sets.some((set) => set.instructions))
    entries.unshift(entryOf("(instructions)", sets, (set) => new Map([["", set.instructions ?? ""]])));
  if (entries.length === 0) return undefined;

  const shown = sets.length > 1 ? entries.filter(({ changed }) => changed.length) : entries;
  const lead = [
    all.length > MAX_SETS && `The first ${MAX_SETS} of ${all.length} sets. `,
    sets.length > 1 && "In an edited text, words that the baseline lacks are marked.",
    shown.length < entries.length &&
      ` Not shown, being alike in every set: ${counted(entries.length - shown.length, "tool")}.`,
  ];
  const header = html`<th class="name"></th>${sets.map(({ name }) => html`<th>${page.label({ set: name })}</th>`)}`;
  const body = table(header, bounded(shown, 400, "run.json", drawEntry), "wording");
  return section("wording", "Wording side by side", lead, shown.length > 0 && tallPanel(body));
}
