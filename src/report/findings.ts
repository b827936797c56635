// Findings for a terminal and for Markdown, and the words that the HTML shares with them.

import { choiceInWords } from "../score/advice.js";
import type { Finding } from "../score/summary.js";
import { escapeMarkdown, markdownCode, oneLine, shorten } from "../text/escape.js";
import { counted, listed, whole } from "../text/format.js";
import { folded } from "../text/tables.js";

/** One fault, in each arm that has it. The first is the one shown. */
export type Fault = readonly [Finding, ...Finding[]];

/** Whether a run has several, so that a finding must say which it concerns. */
export interface Several {
  sets: boolean;
  models: boolean;
}

export function findingsTitle(shown: number, all: number): string {
  return shown < all ? `What to fix: the top ${whole(shown)} of ${whole(all)} findings` : "What to fix";
}

export function headlineOf([first, ...others]: Fault, several: Several): string {
  const armOf = ({ set, model, judge = "agent" }: Finding): string =>
    [several.sets && `in "${set}"`, (several.models || judge !== "agent") && `with ${model}`].filter(Boolean).join(" ");
  const { kind, message, regressions, cases } = first;
  const where = armOf(first).replace(/^./, (letter) => letter.toUpperCase());
  const broken = regressions === cases.length ? (regressions > 1 ? "them all" : "it") : `${regressions} of them`;
  const elsewhere = others.map((each) => `${armOf(each)} (${counted(each.cases.length, "case")})`);
  return [
    where ? `${where}: ${message}` : message,
    regressions &&
      (kind === "torn" ? `The baseline leaves ${broken} in no doubt.` : `The baseline gets ${broken} right.`),
    elsewhere.length && `Also found ${listed(elsewhere, 3)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** What the headline leaves open about one request: whose it is, or where it went. */
export function asideOf(
  { kind, requests }: Finding,
  { expected, chosen, argument, search }: Finding["requests"][number],
): string {
  if (argument) return argument;
  if (search) {
    const { query, lacks, outrankedBy } = search;
    const lacking = lacks.length > 0 && `the tool lacks ${listed(lacks.map((word) => `"${word}"`))}`;
    return [`searched for "${shorten(query, 100)}"`, lacking, `got ${outrankedBy.join(", ") || "nothing"}`]
      .filter(Boolean)
      .join("; ");
  }
  if (kind === "torn") return "";
  if (requests.some((each) => each.expected !== requests[0]?.expected)) return `for ${expected}`;
  const varies = requests.some((each) => each.chosen !== requests[0]?.chosen);
  return varies || kind === "doubtful-label" ? `went to ${choiceInWords(chosen)}` : "";
}

export function reasonOf({ why }: Pick<Finding["requests"][number], "why">): string {
  return why ? ` Its reason: "${shorten(oneLine(why), 300)}"` : "";
}

/** The sentences that changed or, with none, the descriptions. Each is a label and a text. */
export function evidenceOf({ changes = [], descriptions }: Finding): [label: string, text: string][] {
  const changed = changes.flatMap(({ tool = "the instructions", added, removed }): [string, string][] => [
    [`added to ${tool}`, added.join(" ")],
    [`removed from ${tool}`, removed.join(" ")],
  ]);
  return changed.length ? changed.filter(([, text]) => text) : descriptions.map(({ tool, text }) => [tool, text]);
}

/** A bare `trials.csv` may have no prompts. */
export function quoteOf({ prompt, case: id }: Finding["requests"][number], length: number): string {
  return prompt ? `"${shorten(oneLine(prompt), length)}"` : `the case ${shorten(id, length)}`;
}

const descriptionOf = (text: string, length: number): string => shorten(oneLine(text), length) || "(no description)";

export function faultAsText(fault: Fault, index: number, several: Several, width?: number): string {
  const [finding] = fault;
  const number = `${index + 1}. `;
  const indent = " ".repeat(number.length);
  const requests = finding.requests.map((request) => {
    const aside = asideOf(finding, request);
    return folded(`${quoteOf(request, 110)}${aside && ` (${aside})`}${reasonOf(request)}`, width, `${indent}- `);
  });
  return [
    folded(headlineOf(fault, several), width, number),
    ...requests,
    ...evidenceOf(finding).map(([label, text]) =>
      folded(`${label}: ${descriptionOf(text, finding.changes?.length ? 300 : 110)}`, width, `${indent}> `),
    ),
    folded(finding.fix, width, indent),
  ].join("");
}

export function faultAsMarkdown(fault: Fault, index: number, several: Several): string {
  const [finding] = fault;
  const number = `${index + 1}. `;
  const requests = finding.requests.map((request) => {
    const aside = shorten(asideOf(finding, request), 400);
    return `- ${escapeMarkdown(`${quoteOf(request, 200)}${aside && ` (${aside})`}${reasonOf(request)}`)}`;
  });
  const descriptions = evidenceOf(finding).map(
    ([label, text]) => `> ${markdownCode(shorten(label, 100))}: ${escapeMarkdown(descriptionOf(text, 300))}`,
  );
  const blocks = [
    `**${escapeMarkdown(shorten(headlineOf(fault, several), 600))}**`,
    requests.join("\n"),
    descriptions.join("\n>\n"),
    escapeMarkdown(shorten(finding.fix, 600)),
  ];
  const body = blocks.filter(Boolean).join("\n\n");
  return `${number}${body.replace(/\n(?=.)/g, `\n${" ".repeat(number.length)}`)}\n`;
}
