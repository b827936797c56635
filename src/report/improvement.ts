// What `cases`, `tune`, `trim` and `apply` print, and any command that waits for an agent.

import { dirname } from "node:path";
import { groupBy } from "../base/tally.js";
import { shellWord } from "../files/terminal.js";
import type { Applying } from "../improve/apply.js";
import type { Drafting } from "../improve/draft-cases.js";
import { type Attempt, INSTRUCTIONS, partName } from "../improve/edits.js";
import type { Observing } from "../improve/observed-cases.js";
import type { Trimming } from "../improve/trim.js";
import type { Tuning } from "../improve/tune.js";
import type { Improvement } from "../improve/workbench.js";
import { AGENT, HOST_JUDGES } from "../judges/references.js";
import type { Waiting } from "../judges/sheets/waiting.js";
import { decidingComparisons } from "../score/summary.js";
import { oneLine, shorten } from "../text/escape.js";
import { boundInPoints, counted, listed, percent, whole } from "../text/format.js";
import type { Reading } from "../usage/transcripts.js";
import { joined, lines, resultBlocks, type TextOptions, warningLines } from "./text.js";

const MOST_LISTED = 12;

export function renderWaiting({ brief, sheets }: Waiting, layout: TextOptions): string {
  const kind = sheets[0]?.kind ?? "";
  const shortcut = ["choose", "query"].includes(kind) ? `${AGENT}:${HOST_JUDGES} as a judge` : "--writer";
  const isTask = sheets[0]?.file === brief;
  const missing = isTask ? "" : `Answers are missing for ${counted(sheets.length, "sheet")}. `;
  const lead = kind === "compare" ? "A second reader must now compare the old and new texts. " : missing;
  const work = isTask
    ? `It writes ${sheets[0]?.answer}. Then`
    : "When it has had each one answered in a fresh context,";
  const next = `${work} run this command again. To have a model do it at once, give ${shortcut}.`;
  return `${lines([`${lead}Tell your coding agent, in a new session:`], layout)}  Follow ${oneLine(brief)}\n${lines([next], layout)}`;
}

const DROPPED: Record<Drafting["dropped"][number]["reason"], string> = {
  repeat: "repeating another case",
  "quotes-name": "quoting a tool's name",
  "unknown-tool": "expecting no tool that is offered",
  "unknown-parameter": "expecting an argument that the tool lacks",
  "no-request": "being no request",
};

export function renderDrafting(drafting: Drafting, layout: TextOptions): string {
  const { file, taken, added, unwritten, dropped, uncovered } = drafting;
  const groups = counted(new Set(added.map(({ group }) => group)).size, "group");
  const headline = added.length
    ? `Added ${counted(added.length, "model-labelled case")} in ${groups} to ${file}. Check their labels, and remove what is wrong.`
    : `Nothing was added to ${file}.`;
  const reasons = [...groupBy(dropped, ({ reason }) => DROPPED[reason])].map(([reason, some]) => {
    const shown = layout.verbose ? some : some.slice(0, 3);
    const examples = shown.map(({ prompt, place }) => `"${shorten(prompt, 100)}"${place ? ` (${place})` : ""}`);
    return (
      lines([`Dropped ${whole(some.length)} for ${reason}${shown.length < some.length ? ", such as" : ""}:`], layout) +
      lines(examples, layout, "  - ")
    );
  });
  const gaps = uncovered.length > 0 && lines([`No case expects ${listed(uncovered, 10)}.`], layout);
  const moved = taken && `The answer is now ${taken}, so that it is not taken in twice.`;
  const drafts = unwritten?.map(({ prompt, expected }) => `${expected.join("|")}: ${prompt}`);
  const lost = drafts && lines([`Drafted ${counted(drafts.length, "case")}:`], layout) + lines(drafts, layout, "  - ");
  return joined([lost, lines([headline, moved], layout), reasons.join(""), gaps, warningLines(drafting, layout)]);
}

export function passedOverLine({ passedOver }: Reading, { verbose }: TextOptions): string {
  const kinds = passedOver.map(
    ({ what, count, first }) => `${what} (${whole(count)}${verbose ? `, first at ${first}` : ""})`,
  );
  return kinds.length ? `Passed over: ${listed(kinds, verbose ? Infinity : 3)}.` : "";
}

const LEFT_OUT: Record<keyof Observing["leftOut"], string> = {
  known: "repeated, or added before",
  enough: "past --per-tool",
  "too-long": "too long",
  indirect: "where other work came first",
  "quotes-name": "quoting a tool's name",
  skipped: "skipped by the labeller",
  later: "troubled, for the next run",
  untyped: "that no person typed, such as a subagent's",
};

export function renderObserving(observing: Observing, layout: TextOptions): string {
  const { file, added, read, servers, leftOut, troubled, waiting } = observing;
  const server = servers.taken.length
    ? `The suite's server goes by ${listed(servers.taken)} there.`
    : `None has the suite's server${servers.others.length ? `, among ${listed(servers.others, 10)}. If it is one of those, give --server` : ""}.`;
  const left = Object.entries(leftOut).map(
    ([reason, count]) => `${whole(count)} ${LEFT_OUT[reason as keyof typeof LEFT_OUT]}`,
  );
  const told = [
    `Read ${counted(read.requests, "request")} in ${counted(read.files, "transcript")}. ${server}`,
    added.length
      ? `Added ${counted(added.length, "observed case")} to ${file}. What an agent did is not always right, so check their labels.`
      : `Nothing was added to ${file}.`,
    left.length > 0 && `Left out: ${listed(left, 8)}.`,
    passedOverLine(read, layout),
  ];
  const due =
    troubled > 0 &&
    lines(
      [`A label is needed for ${counted(troubled, "request")} that met trouble, or that a tool might have served.`],
      layout,
    );
  return joined([
    lines(told, layout),
    warningLines(observing, layout),
    (due || "") + (waiting ? renderWaiting(waiting, layout) : ""),
  ]);
}

const placeOf = (edit: Attempt): string =>
  edit.tool === INSTRUCTIONS ? "The instructions" : `${edit.tool}, ${partName(edit)}`;

/** A change that several tools share is listed once. */
function changeLines(attempts: Attempt[], layout: TextOptions): string {
  const brief = (text: string): string => (layout.verbose ? text : shorten(oneLine(text), 240)) || "(no text)";
  const alike = groupBy(attempts, (each) => JSON.stringify([partName(each), each.was, each.text]));
  return [...alike.values()]
    .map(([first, ...others]) => {
      const more = others.length
        ? `, and the same in ${listed(
            others.map(({ tool }) => tool),
            layout.verbose ? Infinity : 3,
          )}`
        : "";
      const { was, text } = first as Attempt;
      return (
        lines([placeOf(first as Attempt) + more], layout) +
        lines([brief(was)], layout, "  - ") +
        lines([brief(text)], layout, "  + ")
      );
    })
    .join("");
}

function titled(title: string, items: string[], layout: TextOptions): string {
  return items.length ? lines([title], layout) + lines(items, layout, "- ") : "";
}

/** What both commands end with: the test's result, what was changed, what was not, and what to do now. */
function outcomeBlocks(improvement: Improvement, advice: string, layout: TextOptions): string[] {
  const { summary, attempts, folder, set, baseline, verdict } = improvement;
  const [kept, refused] = [true, false].map((isKept) =>
    attempts.filter(({ outcome }) => (outcome === "kept") === isKept),
  ) as [Attempt[], Attempt[]];
  const reasons = [...groupBy(refused, ({ reason }) => reason)].map(
    ([reason, some]) =>
      `${listed([...new Set(some.map(({ tool }) => tool))], layout.verbose ? Infinity : 5)}: ${reason}`,
  );
  const broken = summary?.broken.length
    ? `It breaks ${counted(summary.broken.length, "test case")} that "${baseline}" always wins, so do not ship it unread. bench --sets ${baseline},${set} --split test shows which. `
    : "";
  const flags =
    folder && ["--descriptions", dirname(folder), "--description-set", set].map((word) => shellWord(word)).join(" ");
  const commands = [`tooltrial apply ${shellWord(set)}`, `tooltrial serve ${flags} -- <your server's command>`];
  return [
    ...(summary ? resultBlocks(summary, layout) : []),
    warningLines(improvement, layout),
    kept.length > 0
      ? lines(
          [`${counted(kept.length, "text")} changed${layout.verbose ? "" : ", which --verbose gives in full"}:`],
          layout,
        ) + changeLines(kept, layout)
      : "",
    verdict === "worse"
      ? ""
      : titled(
          `${counted(refused.length, "text")} left as before. To try again, edit or remove the writer's answer:`,
          reasons,
          layout,
        ),
    layout.verbose ? changeLines(refused, layout) : "",
    verdict === "worse" ? lines([`It is worse, so no set was written. Keep "${baseline}".`], layout) : "",
    folder
      ? lines([`The set is in ${folder}. ${broken}${advice}`], layout) +
        commands.map((each) => `  ${oneLine(each)}\n`).join("")
      : "",
  ];
}

export function renderTuning(tuning: Tuning, layout: TextOptions): string {
  const { summary, baseline, misses, toApprove, unmendable, training, metric, model } = tuning;
  const isBetter = summary && decidingComparisons(summary).some(({ verdict }) => verdict === "better");
  const advice = isBetter
    ? "Read it, and then move it into your source, or serve it:"
    : `It is not shown to be better, so keeping "${baseline}" is a good answer. If you read it and like it:`;
  const cases = counted(training.cases, "training case");
  const unchanged = misses
    ? `No change is better than "${baseline}". No set was written, and the test split was not scored.`
    : `There is nothing to mend: none of the ${cases} is missed in half of its trials. No set was written.`;
  const fitted = `On the ${cases}, ${metric} with ${model} went from ${percent(training.before)} to ${percent(training.after)}, which flatters the result.`;
  const blocks = outcomeBlocks(tuning, advice, layout);
  return joined([
    titled(
      "Approve these first. Each was dropped because it caused a miss, and only you know whether it was true:",
      toApprove.map(({ tool, text }) => `${tool}: ${text}`),
      layout,
    ),
    !summary && lines([unchanged], layout),
    ...blocks.slice(0, -2),
    summary && lines([fitted], layout),
    titled(
      "Wording cannot mend these:",
      unmendable.map(({ tool, reason }) => `${tool}: ${reason}`),
      layout,
    ),
    ...blocks.slice(-2),
  ]);
}

export function renderTrimming(trimming: Trimming, layout: TextOptions): string {
  const { summary, text, model } = trimming;
  const { before, compacted, after } = trimming.surfaceTokens;
  const unseen = text.parameters
    ? ""
    : ` ${model} is shown no schemas, so parameters' text was left alone. --view full lets it go too.`;
  const losses =
    summary && decidingComparisons(summary).map((each) => `${boundInPoints(each.maxLoss)} points with ${each.model}`);
  const headline = losses
    ? `This ${trimming.verdict === "worse" ? "would save" : "saves"} ${whole(before - after)} of the whole surface's ${counted(before, "token")} (${percent(1 - after / before, 0)}): ${whole(before - compacted)} by compact schemas, and ` +
      `${whole(compacted - after)} by shorter text. The loss is at most ${listed(losses)} (95%).`
    : "Nothing could be cut, so no set was written.";
  return joined([
    lines([headline + unseen], layout),
    ...outcomeBlocks(trimming, "Read it, and then move it into your source, or serve it:", layout),
  ]);
}

export function renderApplying(applying: Applying, layout: TextOptions): string {
  const { set, differences, brief, refreshed } = applying;
  const notes = lines([refreshed && `${refreshed} was refreshed.`], layout) + warningLines(applying, layout);
  const isSure = !applying.warnings.some(({ code }) => code === "never-seen" || code === "not-live");
  const done = isSure
    ? `"${set}" is in the source: the server's tools equal it. "original" now means this wording, so its folder can go once no suite or set names it.`
    : `The listed tools equal "${set}".`;
  if (!brief) return lines([done], layout) + notes;
  const bare = (text: unknown): string => `${text}`.replace(/\s/g, "");
  const items = [...groupBy(differences, ({ tool }) => tool)].map(([tool, some]) => {
    const parts = some.map((each) => each.part + (bare(each.old) === bare(each.new) ? " (only in spacing)" : ""));
    return `${tool}: ${listed(parts, 8)}`;
  });
  const title = differences.every(({ kind }) => kind === "waste")
    ? `All the text of "${set}" is in the source. What is left is "compact-schemas", which serving the set also gives:`
    : `The server differs from "${set}" in ${counted(differences.length, "place")}:`;
  const shown =
    items.length > MOST_LISTED
      ? [...items.slice(0, MOST_LISTED), `and ${counted(items.length - MOST_LISTED, "more tool")}`]
      : items;
  const next = `${lines(["Tell your coding agent:"], layout)}  Follow ${oneLine(brief)}\n${lines(["Then run this command again."], layout)}`;
  const dropped = new Set(
    differences.flatMap(({ tool, toApprove = [] }) => toApprove.map((rule) => `${tool}: ${rule}`)),
  );
  return joined([
    titled("Approve these first. The set drops them:", [...dropped], layout),
    titled(title, shown, layout),
    notes,
    next,
  ]);
}
