// Plays the user's coding agent for `tune` and `trim`: the writer, the second reader and the readers of sheets.

import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect } from "vitest";
import { folder } from "./folder.js";
import { tooltrial } from "./program.js";
import { replyTo } from "./sheets.js";

export const blockIn = (page, title) =>
  new RegExp(`^## ${title}\\n\\n(\`{3,})jsonl\\n(.*?)\\n\\1$`, "ms")
    .exec(page)?.[2]
    .split("\n")
    .map((line) => JSON.parse(line)) ?? [];

/** The second reader's answer. `faultsIn` is given each change, and by default finds nothing. */
export const compared = (page, faultsIn = (_change) => []) =>
  JSON.stringify(
    Object.fromEntries(
      blockIn(page, "The changed tools").map(({ name, changes }) => [name, changes.flatMap(faultsIn)]),
    ),
  );

/** A second reader that misses none of these sentences. */
export const guarding =
  (rules, more = {}) =>
  (change) =>
    rules.flatMap((text) => {
      const [was, is] = [change.old, change.new].map((each) => each.includes(text));
      return was === is ? [] : { kind: was ? "lost" : "invented", text, ...more };
    });

/** Runs a command again and again, and answers what it waits for, until it ends. `pages` are all that it handed out. */
export async function followThrough(
  args,
  { cwd, env = {}, start = tooltrial },
  { rewrite = {}, faultsIn, choose } = {},
) {
  const pages = [];
  for (let run = 0; run < 9; run++) {
    const { stdout, stderr, code } = await start([...args, "--json"], { cwd, env });
    expect(stdout, stderr).not.toBe("");
    const result = JSON.parse(stdout);
    if (!result.sheets) return { ...result, code, pages };
    for (const { kind, file, answer } of result.sheets) {
      const text = readFileSync(resolve(cwd, file), "utf8");
      pages.push({ kind, text, code, run });
      const written = () => JSON.stringify(typeof rewrite === "function" ? rewrite(text) : rewrite);
      const replies = { compare: () => compared(text, faultsIn), rewrite: written, shorten: written };
      writeFileSync(resolve(cwd, answer), replies[kind]?.() ?? replyTo(text, { choose }));
    }
  }
  throw new Error("The command never stopped waiting.");
}

/** A project, whose commands go to `start`: `tooltrial` or `inProcess`. */
export function improving(files, start = tooltrial) {
  const cwd = folder(files);
  const env = { TOOLTRIAL_CACHE: join(cwd, "cache"), OPENAI_API_KEY: "", ANTHROPIC_API_KEY: "made-up" };
  const run = (...args) => start(args, { cwd, env });
  return {
    cwd,
    env,
    run,
    read: (file) => readFileSync(join(cwd, file), "utf8"),
    follow: (line, agent) => followThrough(line.split(" "), { cwd, env, start }, agent),
    async json(...args) {
      const { stdout, stderr, code } = await run(...args, "--json");
      expect(code, stderr).toBe(0);
      return JSON.parse(stdout);
    },
    async served(set) {
      const { tools } = JSON.parse(
        (await run("--print-surface", "--surface", "tools.json", "--description-set", set)).stdout,
      );
      return Object.fromEntries(tools.map((each) => [each.name, each]));
    },
  };
}
