// The public data that judges are tried on, as surfaces and cases.

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../src/base/errors.js";
import { groupBy } from "../../src/base/tally.js";
import type { ToolDefinition } from "../../src/catalog/tool.js";
import { mean } from "../../src/stats/sample.js";
import type { EvaluatedCase } from "../../src/suite/in-memory.js";
import { nameMatcher } from "../../src/surface/filter.js";
import { readSavedSurface } from "../../src/surface/saved.js";
import { readIrrelevance, readLines, readMultiple } from "./bfcl.js";

export const SOURCES = `The data folder holds these, which are not in this repository:
  judges/servers/mongodb      mongodb-js/mongodb-mcp-server 1.14.0, labelled by its maintainers
  judges/servers/productplan  olgasafonova/productplan-mcp-server 90210fb, labelled by its author
  judges/servers/apify        apify/apify-mcp-server 0.10.11, labelled by its maintainers
  judges/servers/pagerduty    PagerDuty/pagerduty-mcp-server 22adbf1, labelled by its contributors
  judges/servers/synapse      Sage-Bionetworks/synapse-mcp 43833d8, likewise
  judges/servers/teradata     Teradata/teradata-mcp-server a9362be, likewise
  judges/servers/couchbase    Couchbase-Ecosystem/mcp-server-couchbase 233d141, likewise
  judges/servers/arcade-{google,slack,asana,jira}  ArcadeAI/arcade-mcp 27a6cd3, likewise
  judges/servers/memory       @modelcontextprotocol/server-memory 2026.8.31, model-labelled
  judges/rewrites/{sqlite,git,filesystem}     sujugithub/toolmetry 55777b4, with the choices of gpt-oss-120b
  judges/rewrites/{grounded,synonyms,github}  gaurav-gandhi-2411/agentgauge 47a535c, with the choices of gemma2:9b
  azure-mcp                   microsoft/mcp cf3285d and 78289e5, labelled by its contributors
  bfcl                        ShishirPatil/gorilla 6ea5797, labelled by the Berkeley team
A server's folder holds original.tools.json and cases.jsonl. One of rewrites adds each <wording>.tools.json, and
choices.jsonl. azure-mcp holds before.tools.json, after.tools.json and prompts.jsonl. bfcl holds BFCL_v4_multiple.json,
the same under possible_answer/, and BFCL_v4_irrelevance.json. A .tools.json file is a tools/list result. A line of cases
has id, prompt and expected, and a line of choices has id, wording, model and chosen. A server's folder, and azure-mcp,
may hold a choices.jsonl of a large model's own answers, whose lines have prompt, wording, view and tool.`;

export interface Wording {
  name: string;
  tools: ToolDefinition[];
  /** The recall@1 of a large model, where it is on record. */
  recorded?: number;
}

export interface Study {
  name: string;
  kind: "rewrites" | "server" | "other";
  /** Whether no constant of `search` or `blend` was chosen on it. */
  heldOut: boolean;
  /** The first is the baseline. */
  wordings: Wording[];
  cases: EvaluatedCase[];
  shortlist?: number;
  /** Whether it is also tried with descriptions swapped between tools. */
  swaps?: boolean;
  /** The places in `cases` of those that a large model got wrong under the baseline, where its answers are on record. */
  largeMisses?: number[];
}

const CHOSEN_ON = ["productplan", "apify", "grounded", "sqlite", "git"];
const LARGE_MODELS = ["gpt-oss-120b", "gemma2:9b"];
const AZURE_SLICE = ["eventgrid_*", "keyvault_*", "kusto_*", "sql_*"];
const SUFFIX = ".tools.json";

function readCases(file: string): EvaluatedCase[] {
  return readLines<EvaluatedCase>(file).map(({ id, prompt, expected }) => ({ id, prompt, expected }));
}

const readWording = (folder: string, name: string): Wording => ({
  name,
  tools: readSavedSurface(join(folder, name + SUFFIX)).tools,
});

function recordedRecall(file: string, cases: EvaluatedCase[]): Map<string, number> {
  const expected = new Map(cases.map((each) => [each.id, [each.expected].flat()]));
  const choices = readLines<{ id: string; wording: string; model: string; chosen: string }>(file);
  const byWording = groupBy(
    choices.filter(({ model }) => LARGE_MODELS.includes(model)),
    ({ wording }) => wording,
  );
  const isRight = ({ id, chosen }: { id: string; chosen: string }): number =>
    Number(expected.get(id)?.includes(chosen));
  return new Map([...byWording].map(([wording, rows]) => [wording, mean(rows.map(isRight))]));
}

function largeMisses(folder: string, baseline: string, cases: EvaluatedCase[]): number[] | undefined {
  const file = join(folder, "choices.jsonl");
  if (!existsSync(file)) return undefined;
  const rows = readLines<{ prompt: string; wording: string; view: string; tool: string }>(file);
  const own = rows.filter(({ wording, view }) => wording === baseline && view === "compact");
  return cases.flatMap(({ prompt, expected }, at) => {
    if (own[at]?.prompt !== prompt) throw new UserError(`its answers do not follow the cases.`, { place: { file } });
    return [expected].flat().includes(own[at].tool) ? [] : at;
  });
}

function readFolders(parent: string, kind: Study["kind"]): Study[] {
  const folders = readdirSync(parent, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  return folders.map(({ name }) => {
    const folder = join(parent, name);
    const cases = readCases(join(folder, "cases.jsonl"));
    const study = { name, kind, heldOut: !CHOSEN_ON.includes(name), cases, swaps: true };
    if (kind === "server") {
      return {
        ...study,
        wordings: [readWording(folder, "original")],
        largeMisses: largeMisses(folder, "original", cases),
      };
    }
    const recorded = recordedRecall(join(folder, "choices.jsonl"), cases);
    const files = readdirSync(folder).filter((file) => file.endsWith(SUFFIX));
    const wordings = [...new Set(["original", ...files.map((file) => file.slice(0, -SUFFIX.length))])].map((each) => ({
      ...readWording(folder, each),
      recorded: recorded.get(each),
    }));
    return { ...study, wordings };
  });
}

function readAzure(folder: string): Study[] {
  const wordings = ["before", "after"].map((name) => readWording(folder, name));
  const cases = readCases(join(folder, "prompts.jsonl"));
  const inSlice = nameMatcher(AZURE_SLICE);
  const slice = {
    wordings: wordings.map(({ name, tools }) => ({ name, tools: tools.filter((tool) => inSlice(tool.name)) })),
    cases: cases.filter(({ expected }) => inSlice(String(expected))),
  };
  return [
    { name: "azure-slice", kind: "other", heldOut: true, ...slice, shortlist: 8 },
    {
      name: "azure",
      kind: "server",
      heldOut: true,
      wordings,
      cases,
      swaps: true,
      largeMisses: largeMisses(folder, "before", cases),
    },
  ];
}

/** Each case brings its tools, which a language model must read anew, so a sample is taken. */
function readBfcl(folder: string): Study[] {
  const shared = { kind: "other" as const, wordings: [{ name: "original", tools: [] }] };
  const multiple = readMultiple(folder).filter((_, index) => index % 4 === 0);
  // The even-numbered ones set the threshold of `none`.
  const irrelevant = readIrrelevance(folder).filter((_, index) => index % 2 === 1);
  return [
    { name: "bfcl", heldOut: false, ...shared, cases: multiple, swaps: true },
    { name: "bfcl-none", heldOut: true, ...shared, cases: irrelevant },
  ];
}

export function readStudies(folder: string): Study[] {
  const parts: [string, (path: string) => Study[]][] = [
    ["judges/rewrites", (path) => readFolders(path, "rewrites")],
    ["judges/servers", (path) => readFolders(path, "server")],
    ["bfcl", readBfcl],
    ["azure-mcp", readAzure],
  ];
  const missing = parts.find(([part]) => !existsSync(join(folder, part)));
  if (missing) throw new UserError(`there is no ${missing[0]} here. ${SOURCES}`, { place: { file: folder } });
  return parts.flatMap(([part, read]) => read(join(folder, part)));
}
