import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { loadSuite, runSuite } from "../../src/index.js";
import { folder } from "../support/folder.js";
import { inProcess } from "../support/in-process.js";

const tool = (name) => ({
  name,
  description: `About ${name}.`,
  inputSchema: { type: "object", properties: { count: { type: "integer" } } },
});
const FILES = {
  "tools.json": JSON.stringify(["cat", "dog", "fish"].map(tool)),
  "descriptions/nocat/_set.md": "---\ntools: [dog, fish]\n---\n",
  "code/sub/a.txt": "needle",
};

function bench(keys, ...flags) {
  const cwd = folder({ ...FILES, "s.yaml": JSON.stringify({ models: ["bm25"], ...keys }) });
  return inProcess(["bench", "s.yaml", ...flags], { cwd });
}
const pick = (...expected) => ({ prompt: `About ${expected}`, expected });

describe("a run that would mislead", () => {
  it("says when a shortlist leaves a tool alone", async () => {
    const { stdout } = await bench({
      surface: "tools.json",
      shortlist: 2,
      cases: [pick("cat"), pick("dog"), pick("fish")],
    });
    expect(stdout).toMatch(/In 1 case a set offers only the right tool/);
  });

  it("keeps a case in a shortlist while every set offers one of its tools", async () => {
    const keys = { surface: "tools.json", shortlist: 2, sets: ["original", "nocat"], cases: [pick("cat", "fish")] };
    expect(JSON.parse((await bench(keys, "--json")).stdout).leftOut).toEqual([]);
  });

  it("says beside the verdict that a set lacks some cases' tools", async () => {
    const cases = [pick("cat"), pick("dog"), pick("fish")];
    const { stdout } = await bench({ surface: "tools.json", sets: ["original", "nocat"], cases });
    expect(stdout).toContain("only for the 2 cases that both ran: it lacks the tools for 1 case.");
  });

  it("names an argument that the tool lacks", async () => {
    const { stdout } = await bench({ surface: "tools.json", cases: [{ ...pick("cat"), arguments: { cuont: 1 } }] });
    expect(stdout).toMatch(/no parameter "cuont".*count/);
  });

  it.each([
    ["./sub/a.txt", 0],
    ["sub", 2],
    ["../code/sub/a.txt", 2],
  ])("takes or refuses the relevant path %s", async (path, code) => {
    expect(await bench({ root: "code", cases: [{ prompt: "needle", relevant: [path] }] })).toMatchObject({ code });
  });

  it("is not merged into the folder of its own shards", async () => {
    const rows = "model,set,case,order,rank\nm,a,c,0,1\n";
    const cwd = folder({ "shards/1/trials.csv": rows });
    const { code, stderr } = await inProcess(["report", "shards", "--out", "shards"], { cwd });
    expect([code, stderr]).toEqual([2, expect.stringMatching(/would hide them/)]);
  });

  it.each(["1,1,", "1,2,1 1"])("is refused when rank, relevant and hits are %s", async (cells) => {
    const cwd = folder({ "t.csv": `model,set,case,order,rank,relevant,hits\nm,a,c,0,${cells}\n` });
    expect((await inProcess(["report", "t.csv"], { cwd })).stderr).toMatch(/t\.csv:2: "hits"/);
  });
});

it("gives up on a server that never answers as soon as it is interrupted", async () => {
  const keys = {
    server: [process.execPath, "-e", "process.stdin.resume(); console.error('up')"],
    "start-timeout": 600,
  };
  const suite = loadSuite(join(folder({ "s.yaml": JSON.stringify({ ...keys, cases: [pick("cat")] }) }), "s.yaml"));
  const stop = new AbortController();
  const log = { info: () => stop.abort(), warn() {}, error() {} };
  await expect(runSuite(suite, { signal: stop.signal, log })).rejects.toThrow();
  expect(stop.signal.aborted).toBe(true);
});
