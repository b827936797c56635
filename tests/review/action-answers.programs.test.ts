import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { commentsApi, git, pullRequest, runAction } from "../support/action.js";
import { contents, folder } from "../support/folder.js";
import { inProcess } from "../support/in-process.js";
import { benching, DEPRECATED, project, toolsWith } from "../support/sheets.js";

const { benchAnswered } = benching(inProcess);

const INPUTS = { surface: "tools.json", suite: "suite.yaml" };
const HARMED = { "tools.json": toolsWith({ refund: DEPRECATED }) };
const answersIn = (cwd) =>
  Object.fromEntries(Object.entries(contents(join(cwd, "answers"))).map(([name, text]) => [`answers/${name}`, text]));

let base: Record<string, string>;
let answered: Record<string, string>;
beforeAll(async () => {
  const cwd = folder(project());
  await benchAnswered(cwd);
  base = project("", answersIn(cwd));
  writeFileSync(join(cwd, "tools.json"), HARMED["tools.json"]);
  await benchAnswered(cwd);
  answered = { ...HARMED, ...answersIn(cwd) };
});

test("with answers, the comment leads with the requests that changed tool, and no runtime is installed", async () => {
  const api = await commentsApi();
  const pull = pullRequest({ base, head: answered });
  const { code, steps, outputs } = await runAction(
    pull,
    { ...INPUTS, "fail-on": "worse, broken" },
    { api: api.url, token: "write" },
  );
  expect([code, outputs.verdict, steps.install.outputs]).toEqual([
    1,
    "worse",
    { main: expect.stringContaining("tooltrial-small") },
  ]);
  const [{ body }] = api.comments;
  expect(body).toMatch(
    /## Tool surface\n\n### 8 requests changed tool\n\n.*\n.*\n\| broken \| money number 0 \| refund \| track \| refund is deprecated\. \|/,
  );
  expect(body).not.toContain("of the baseline, which");
  expect(git(pull.workspace, "status", "--porcelain")).toBe("");
  expect((await runAction(pull, INPUTS)).code).toBe(0);
});

test("without answers, it says what to run, fails only under a gate, and passes on what that command stores", async () => {
  const pull = pullRequest({ base, head: HARMED });
  const open = await runAction(pull, INPUTS);
  expect([open.code, open.summary]).toEqual([0, expect.stringContaining("### Answers are missing")]);
  expect(git(pull.workspace, "status", "--porcelain", "--ignored")).toBe("");
  const gated = await runAction(pull, { ...INPUTS, "fail-on": "broken" });
  expect([gated.code, gated.summary]).toEqual([2, expect.stringContaining("no answers of agent for this change")]);

  const [, flags] = /```sh\ntooltrial bench (.*)\n```/.exec(gated.summary);
  expect((await benchAnswered(pull.workspace, flags.split(" "))).asked).toHaveLength(8);
  expect((await runAction(pull, { ...INPUTS, "fail-on": "broken" })).code).toBe(1);
});

test("a writer is never asked, and the other judges still run", async () => {
  const inputs = { ...INPUTS, model: "agent:openai:m,bm25" };
  const { code, summary } = await runAction(pullRequest({ base, head: HARMED }), inputs);
  expect(code).toBe(0);
  for (const part of ["no answers of agent:&#8288;openai:m", "| bm25 | head against base"])
    expect(summary).toContain(part);
});

test.each([
  ["beside a new wording", () => answered, /earlier/, "This change edits 64 answers of the baseline"],
  ["alone", () => base, /original/, "edits the baseline's answers and no tool"],
])("an edit of the baseline's answers %s is told", async (_when, files, file, told) => {
  const [name, text] = Object.entries(files()).find(([each]) => each.startsWith("answers") && file.test(each));
  const head = { ...files(), [name]: text.replaceAll('"tool":"refund"', '"tool":"track"') };
  expect((await runAction(pullRequest({ base, head }), INPUTS)).summary).toContain(told);
});
