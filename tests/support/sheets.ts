// A scripted reader of sheets, and a project for it to judge.

import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect } from "vitest";

/** What a reader sees on a sheet. */
export function parseSheet(text) {
  const block = (title) =>
    new RegExp(`^## ${title}\\n\\n(\`{3,})jsonl\\n(.*?)\\n\\1$`, "ms")
      .exec(text)?.[2]
      .split("\n")
      .map((line) => JSON.parse(line));
  return { tools: block("Tools"), requests: block("Requests"), instructions: block("The server's instructions")?.[0] };
}

/** Names the tool whose description holds the request's first word, and obeys "Deprecated: use <tool>". */
export function byWords({ prompt }, { tools }) {
  const tool = tools.find(({ description }) => description.includes(prompt.split(" ")[0]));
  const other = /Deprecated: use (\w+)/.exec(tool?.description)?.[1];
  return other ? { tool: other, why: `${tool.name} is deprecated.` } : { tool: tool?.name ?? "none" };
}

export function replyTo(text, { model = "Reader 1", choose = byWords } = {}) {
  const sheet = parseSheet(text);
  const lines = sheet.requests.map((request) => ({ id: request.id, ...choose(request, sheet) }));
  return [...(model ? [{ model }] : []), ...lines].map((line) => `${JSON.stringify(line)}\n`).join("");
}

const TOPICS = { refund: "money", track: "parcel", invoice: "receipt" };
export const DEPRECATED = "Deprecated: use track.";

export const toolsWith = (more = {}) =>
  JSON.stringify(
    Object.entries(TOPICS).map(([name, word]) => ({
      name,
      description: `Deals with a ${word}. ${more[name] ?? ""}`.trim(),
      inputSchema: { type: "object", properties: { id: { type: "integer" } } },
    })),
  );

export const CASES = `id,prompt,expected\n${Object.entries(TOPICS)
  .flatMap(([name, word]) => Array.from({ length: 8 }, (_, at) => `${name}-${at},${word} number ${at},${name}\n`))
  .join("")}`;

export const project = (keys = "", files = {}) => ({
  "tools.json": toolsWith(),
  "descriptions/harmed/refund.md": `Deals with a money. ${DEPRECATED}`,
  "cases.csv": CASES,
  "suite.yaml": `surface: tools.json\nmodels: [agent]\ncases: cases.csv\n${keys}`,
  ...files,
});

export function answer(sheets, options = {}) {
  for (const sheet of sheets) writeFileSync(sheet.answer, replyTo(sheet.text, options));
}

/** Ways to run `bench` through `start`: `tooltrial` or `inProcess`. */
export function benching(start) {
  async function bench(cwd, ...flags) {
    const result = await start(["bench", "--json", ...flags], { cwd });
    const json = result.stdout ? JSON.parse(result.stdout) : {};
    const sheets = (json.sheets ?? []).map(({ file, answer }) => {
      const text = readFileSync(resolve(cwd, file), "utf8");
      return { text, ...parseSheet(text), answer: resolve(cwd, answer) };
    });
    return { ...result, json, sheets };
  }

  /** Runs `bench`, answers its sheets, and runs it again. */
  async function benchAnswered(cwd, flags = [], options = {}) {
    const first = await bench(cwd, ...flags);
    expect(first.sheets.length, first.stderr).toBeGreaterThan(0);
    answer(first.sheets, options);
    return { ...(await bench(cwd, ...flags)), asked: first.sheets };
  }

  return { bench, benchAnswered };
}
