// biome-ignore-all lint/suspicious/noTemplateCurlyInString: shell and workflow syntax
import { spawnSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { ACTION, commentsApi, git, pullRequest, runAction } from "../support/action.js";
import { folder } from "../support/folder.js";
import { REPO } from "../support/program.js";
import { PLANTED, SHOP } from "../support/shop.js";
import { topicSuite } from "../support/topics.js";

const surfaceOf = (descriptions) => {
  const tools = Object.entries(descriptions).map(([name, description]) => ({
    name,
    description,
    inputSchema: { type: "object" },
  }));
  return JSON.stringify({ tools });
};
const change = (base, head, rest = {}) =>
  pullRequest({ base: { "surface.json": surfaceOf(base) }, head: { "surface.json": surfaceOf(head) }, ...rest });
const SNAPSHOT = { surface: "surface.json" };

describe("the comment", () => {
  test("is made once and then kept up to date, past a page of others and a forged marker", async () => {
    const { url, comments } = await commentsApi();
    const run = (head) => runAction(change({ a: "Old." }, head), SNAPSHOT, { api: url, token: "write" });
    expect(await run({ a: "Old." })).toMatchObject({ code: 0, summary: expect.stringContaining("No changes.") });
    expect(comments).toEqual([]);

    const first = await run({ a: "New." });
    expect(first).toMatchObject({ code: 0, outputs: { breaking: "0", wording: "1" } });
    expect(first.summary).toContain("<del>Old.</del> <ins>New.</ins>");
    const [own] = comments;
    const forged = own.body;
    expect(forged).toContain(first.summary);

    const others = Array.from({ length: 100 }, (_, i) => ({
      id: i + 1,
      body: forged,
      user: { login: "x", type: "User" },
    }));
    comments.unshift(...others);
    expect(await run({})).toMatchObject({ code: 1, log: expect.stringMatching(/::error.*1 breaking change/) });
    expect(comments).toHaveLength(101);
    expect(own.body).toContain("tool removed");
    expect(others[0].body).toBe(forged);
  });

  test("is left out for a fork's read-only token, and the summary and the gate still work", async () => {
    const { url, comments } = await commentsApi();
    const result = await runAction(change({ a: "Old." }, { a: "New." }), SNAPSHOT, { api: url, token: "read" });
    expect(result).toMatchObject({
      code: 0,
      log: expect.stringContaining("::notice"),
      summary: expect.stringContaining("New."),
    });
    expect(comments).toEqual([]);
  });
});

describe("the base", () => {
  const later = { meanwhile: { "tools/b.txt": "Added on main." } };
  const pull = (checkout) =>
    pullRequest({ base: { "tools/a.txt": "Old." }, head: { "tools/a.txt": "New." }, checkout, ...later });
  const LISTING = {
    setup: "echo building; ls > ../names",
    command: `node -p 'JSON.stringify(fs.readFileSync("../names", "utf8").trim().split("\\n").map((name) => ({ name, description: fs.readFileSync(name, "utf8") })))' > ../list.json; tooltrial --print-surface --surface ../list.json`,
    "working-directory": "tools",
  };

  test.each(["merge", "head"])(
    "leaves out what landed on main meanwhile, in a shallow checkout of the %s",
    async (checkout) => {
      const { workspace, event } = pull(checkout);
      const result = await runAction({ workspace, event }, LISTING);
      expect(result, result.log).toMatchObject({ code: 0, outputs: { breaking: "0", wording: "1", compatible: "0" } });
      expect(git(workspace, "worktree", "list").split("\n")).toHaveLength(1);
    },
  );

  test("of a push is the commit before it, and can be named", async () => {
    const { workspace, start } = change({ a: "Old." }, { a: "New." });
    const push = (event, inputs) => runAction({ workspace, event }, { ...SNAPSHOT, ...inputs }, { eventName: "push" });
    expect(await push({ before: start }, { "fail-on": "any" })).toMatchObject({ code: 1, outputs: { wording: "1" } });
    expect(await push({ before: "0".repeat(40) }, { base: "main" })).toMatchObject({
      code: 0,
      outputs: { wording: "1" },
    });
  });

  test("may have no snapshot yet", async () => {
    const result = await runAction(
      pullRequest({ base: {}, head: { "surface.json": surfaceOf({ a: "A." }) } }),
      SNAPSHOT,
    );
    expect(result).toMatchObject({ code: 0, outputs: { compatible: "1" } });
  });
});

test("benchmarks the head against the base, and gates on worse", async () => {
  const topics = ["apple", "boat", "cello", "desert", "eagle", "fern", "glacier", "harbor"];
  const worded = (shift) =>
    surfaceOf(Object.fromEntries(topics.map((_, i) => [`t${i}`, `About ${topics[(i + shift) % 8]}.`])));
  const suite = stringify({
    surface: "surface.json",
    cases: topics.map((prompt, i) => ({ prompt, expected: `t${i}` })),
  });
  const run = (base, head) =>
    runAction(pullRequest({ base: { "surface.json": base, "suite.yaml": suite }, head: { "surface.json": head } }), {
      ...{ ...SNAPSHOT, suite: "suite.yaml", model: "bm25" },
      "fail-on": "breaking, worse",
    });
  const worse = await run(worded(0), worded(1));
  expect(worse).toMatchObject({ code: 1, outputs: { verdict: "worse" } });
  expect(worse.summary).toMatch(/head against base \| recall@1 \(decides\) \| .?-100\.0/);
  expect(readdirSync(worse.outputs.results)).toContain("report.html");
  expect(await run(worded(1), worded(0))).toMatchObject({ code: 0, outputs: { verdict: "better" } });
});

describe("the comment on a measured change", () => {
  const review = (head) => {
    const base = { ...SHOP, "descriptions/live/track.md": "x", "surface.json": SHOP["tools.json"] };
    const surface = JSON.stringify({ descriptionSet: "live", tools: head(JSON.parse(SHOP["tools.json"])) });
    return runAction(pullRequest({ base, head: { "surface.json": surface } }), {
      ...SNAPSHOT,
      suite: "suite.yaml",
      model: "bm25",
      "fail-on": "worse",
    });
  };

  test("says what to fix, and in which file", async () => {
    const { summary } = await review(([refund, track, invoice]) => [
      refund,
      { ...track, description: `${track.description} ${PLANTED}` },
      invoice,
    ]);
    expect(summary).toMatch(
      /### What to fix\n\n1\. \*\*With bm25: track takes 4 requests from refund.*I want my money back.*descriptions\/live\/track\.md/s,
    );
  });

  test("has the cases that a rename drops, how many are left, and lint's findings", async () => {
    const { code, summary } = await review(([refund, track, invoice]) => [
      { ...refund, name: "repay" },
      track,
      { ...invoice, description: "" },
    ]);
    expect(code).toBe(2);
    expect(summary).toMatch(
      /8 of 12.*lacks the tools for 4 cases.*r1, r2, r3 and r4.*### Lint\n\n- `invoice`.*missing-description/s,
    );
  });
});

describe("the gates", () => {
  const { "tools.json": tools, ...files } = topicSuite({ surface: "surface.json" });
  // In the base, one tool already loses its requests, and another has no description.
  const surface = tools
    .replace("About harbor.", "About nothing.")
    .replace("About glacier.", "About glacier. Ask the user first.")
    .replace("Erase all, for good.", "");
  const run = (head, inputs, options = {}) =>
    runAction(
      pullRequest({ base: { ...files, "surface.json": surface }, head }),
      { ...SNAPSHOT, suite: "suite.yaml", model: "bm25", ...inputs },
      options,
    );
  const edited = (from, to) => ({ "surface.json": surface.replace(from, to) });

  test("pass a harmless change, with its removed sentence first and nothing that the base had too", async () => {
    const { code, summary } = await run(edited(" Ask the user first.", ""), { "fail-on": "worse, broken", min: "80" });
    expect(code, summary).toBe(0);
    expect(summary).toMatch(
      /^## Tool surface\n\n### Removed sentences\n\n- `t6`: Ask the user first.*could have seen/s,
    );
    expect(summary).not.toMatch(/What to fix|Lint|Warning/);
  });

  test("fail on a broken case, and on a list that clients refuse", async () => {
    const head = edited('"description":"About apple."', '"description":"About pears.","title":null');
    const { code, log } = await run(head, { "fail-on": "breaking, broken" });
    expect([code, log]).toEqual([1, expect.stringMatching(/::error.*1 breaking change.*breaks 4 cases/)]);
  });

  test("apply min when only the cases changed, and say that they did", async () => {
    const { url, comments } = await commentsApi();
    const head = { "cases.csv": files["cases.csv"].replace(",t0,", ",t1,") };
    const { code, log } = await run(head, { min: "85" }, { api: url, token: "write" });
    expect([code, log]).toEqual([1, expect.stringContaining("recall@1 of 84.4%")]);
    expect(comments[0].body).toMatch(/edits the cases.*cases\.csv .?\(1 line added, 1 removed/);
  });
});

test.each([
  [{ ...SNAPSHOT, min: "80" }, '"min" needs a "suite"'],
  [{}, "Give either"],
  [{ ...SNAPSHOT, "fail-on": "braking" }, 'Did you mean "breaking"?'],
  [{ ...SNAPSHOT, base: "--no-such-branch" }, 'cannot fetch "--no-such-branch"'],
  [{ command: "exit 3" }, "failed in the head (exit code 3)"],
  [{ command: "echo compiling; cat surface.json" }, 'Move builds and installs to "setup"'],
  [{ ...SNAPSHOT, suite: "absent.yaml", model: "bm25" }, "The benchmark could not run: absent.yaml"],
])("%j fails with a remedy", async (inputs, message) => {
  const { code, log } = await runAction(change({ a: "Old." }, { a: "New." }), inputs);
  expect(code).not.toBe(0);
  expect(log.split("\n").find((line) => line.startsWith("::error"))).toContain(message);
});

describe("a pull request's text", () => {
  test("stays text, in a branch's name and in a description", async () => {
    const pull = change({ a: "Old." }, { a: "::warning::made up" }, { branch: "$(touch${IFS}ran)" });
    const { code, log, outputs } = await runAction(pull, {
      ...SNAPSHOT,
      base: "$(touch${IFS}ran)",
      name: '"; touch ran; "',
    });
    expect({ code, outputs }).toMatchObject({ code: 0, outputs: { wording: "0" } });
    expect(readdirSync(pull.workspace)).not.toContain("ran");

    const logged = (await runAction(pull, SNAPSHOT)).log;
    expect(logged).toMatch(/^::stop-commands::(\S+)\n.*made up.*\n::\1::\n$/s);
    expect(log).not.toContain("made up");
  });

  test("is not run with write permission", async () => {
    const result = await runAction(change({}, {}), { command: "touch ran" }, { eventName: "pull_request_target" });
    expect(result).toMatchObject({ code: 2, log: expect.stringContaining("Use pull_request.") });
  });
});

test("actionlint passes our workflows, the manual's example and the action's steps", () => {
  // actionlint reads only workflows, so the steps are put in one.
  const inputs = Object.fromEntries(Object.keys(ACTION.inputs).map((name) => [name, { type: "string" }]));
  const job = {
    "runs-on": "ubuntu-latest",
    outputs: Object.fromEntries(Object.entries(ACTION.outputs).map(([name, { value }]) => [name, value])),
    steps: ACTION.runs.steps,
  };
  const example = /```yaml\n(.*?)```/s.exec(readFileSync(join(REPO, "docs/action.md"), "utf8"))[1];
  const cwd = folder({
    ".github/workflows/example.yml": example.replace("<owner>/tooltrial@<commit>", "./"),
    ".github/workflows/steps.yml": stringify({ on: { workflow_call: { inputs } }, jobs: { job } }),
  });
  git(cwd, "init", "-q");
  for (const path of [".github", "action.yml"]) cpSync(join(REPO, path), join(cwd, path), { recursive: true });
  const PATH = [join(homedir(), ".cache", "tooltrial-tests", "actionlint", "bin"), process.env.PATH].join(delimiter);
  const env = { ...process.env, PATH };
  const { error, status, stdout, stderr } = spawnSync("actionlint", ["-verbose"], { cwd, env, encoding: "utf8" });
  expect(error, "Run .ci/install-test-tools").toBeUndefined();
  expect({ status, stdout }).toEqual({ status: 0, stdout: "" });
  expect(stderr).toContain("Found 0 errors in 4 files");
});
