import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PassThrough, Readable } from "node:stream";
import { SUPPORTED_PROTOCOL_VERSIONS } from "@modelcontextprotocol/sdk/types.js";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { createBridge } from "../../src/bridge/bridge.js";
import { parseTimeLimit } from "../../src/cli/command.js";
import { readLines } from "../../src/mcp/lines.js";
import { serveStdio } from "../../src/mcp/stdio.js";
import { PROTOCOL_VERSIONS } from "../../src/mcp/versions.js";
import { openSurface } from "../../src/sources/open.js";
import { drawSet } from "../../src/sources/serving.js";
import { echoSurface } from "../support/echo-surface.js";
import { folder } from "../support/folder.js";
import { connectHost, jsonLines, program, programOverHttp } from "../support/host.js";
import { callMessage, eventually, INITIALIZE } from "../support/http.js";
import { BIN, tooltrial } from "../support/program.js";
import { runFiles, spooledRecords } from "../support/spool.js";

const project = folder({
  "hello.txt": "hello there\n",
  "descriptions/a/rt_grep.md": "Wording A.",
  "descriptions/b/rt_grep.md": "---\nparameters:\n  pattern:\n    description: In B.\n---\nWording B.",
  "descriptions/renames/rt_grep.md": "---\nname: find_text\n---\n",
  "descriptions/typo/rt_gerp.md": "Lost.",
  "noisy.mjs": `
    import { writeSync } from "node:fs";
    import { stdout } from "node:process";
    const noise = (when) => {
      console.log("log", when);
      process.stdout.write("write " + when + "\\n");
      stdout.write("held " + when + "\\n");
      writeSync(1, "descriptor " + when + "\\n");
    };
    noise("at import");
    setInterval(() => {}, 1000);
    export default {
      name: "noisy",
      listTools: () => [{ name: "shout", description: "Shouts.", inputSchema: { type: "object" } }],
      async callTool() {
        await new Promise((done) => setTimeout(done, 200));
        noise("in a call");
        Promise.reject(new Error("forgotten"));
        return { content: [{ type: "text", text: "done" }] };
      },
      close: () => noise("at close"),
    };`,
});
const parseLines = (text) => text.trimEnd().split("\n").map(JSON.parse);

describe("the built program", () => {
  it("shows the SDK's client each set's text, and spools each call beside that set", async () => {
    for (const set of ["a", "b"]) {
      const spool = folder();
      const flags = ["--description-set", set, "--spool", spool, "--correlation", "nightly/warm"];
      const { client } = await connectHost(program(...flags), { cwd: project });
      const { tools } = await client.listTools();
      expect(tools.find((tool) => tool.name === "rt_grep").description).toBe(`Wording ${set.toUpperCase()}.`);
      const found = await client.callTool({ name: "rt_grep", arguments: { pattern: "there" } });
      expect(found.content[0].text).toContain("hello.txt");
      expect((await client.callTool({ name: "rt_read_local_file", arguments: {} })).isError).toBe(true);
      expect((await client.callTool({ name: "nothing" })).isError).toBe(true);
      await client.close();

      const records = spooledRecords(spool);
      expect(records.map(({ tool, outcome }) => [tool, outcome])).toEqual([
        ["rt_grep", "answered"],
        ["rt_read_local_file", "refused"],
        ["nothing", "error"],
      ]);
      expect(records[0]).toMatchObject({
        caller: { transport: "stdio", clientName: { value: "test-host" }, clientVersion: { value: "1.2" } },
        correlation: { leg: { value: "nightly" }, phase: { value: "warm" } },
      });
      const [snapshot] = runFiles(spool, ".surface.json");
      expect(JSON.parse(readFileSync(join(spool, snapshot), "utf8")).descriptionSet).toBe(set);
    }
  });

  it("advertises the same bytes over stdio, over HTTP and on the bridge", async () => {
    const descriptions = join(project, "descriptions");
    const flags = ["--root", project, "--descriptions", descriptions, "--description-set", "b"];
    const surface = await openSurface({ root: project, descriptions, descriptionSet: "b" });
    const bridged = JSON.stringify(createBridge(surface).functions());
    await surface.catalog.close();
    expect(bridged).toContain("In B.");
    for (const server of [program(...flags), (await programOverHttp(flags)).url]) {
      expect(JSON.stringify(await (await connectHost(server)).tools())).toBe(bridged);
    }
  });

  it("keeps a provider's printing off standard output, answers what it has received, and ends", async () => {
    const input = jsonLines(INITIALIZE, callMessage(1, "shout"));
    const { code, stdout, stderr } = await tooltrial(["--provider", "noisy.mjs"], { cwd: project, input });
    expect(parseLines(stdout)).toMatchObject([{ id: 0 }, { id: 1, result: { content: [{ text: "done" }] } }]);
    expect(stderr.match(/^(log|write|held|descriptor) (at import|in a call|at close)$/gm)).toHaveLength(12);
    expect(code).toBe(0);
  });

  it("guards --print-surface too", async () => {
    const { stdout } = await tooltrial(["--print-surface", "--provider", "noisy.mjs"], { cwd: project });
    expect(JSON.parse(stdout).tools).toMatchObject([{ name: "shout" }]);
  });

  it("warns of a file that matches no tool, in a set that was drawn or not, and serves", async () => {
    const input = jsonLines({ id: 1, method: "tools/list" });
    const { stdout, stderr } = await tooltrial(["--description-set", "a,typo"], { cwd: project, input });
    expect(stderr).toMatch(/rt_gerp\.md:1: no tool is named "rt_gerp".*"rt_grep"/);
    expect(JSON.parse(stdout).result.tools).toHaveLength(5);
  });

  it("speaks HTTP when standard input is no pipe, and exits 130 on a signal", async () => {
    const child = spawn(process.execPath, [BIN, "--port", "0"], { cwd: project, stdio: ["ignore", "ignore", "pipe"] });
    let stderr = "";
    child.stderr.on("data", (chunk) => {
      stderr += chunk;
    });
    await eventually(() => expect(stderr).toContain("Listening at http://127.0.0.1:")).finally(() => child.kill());
    expect(await once(child, "exit")).toEqual([130, null]);
  });

  it("leaves no run in the spool when it cannot listen", async () => {
    const spool = folder();
    expect((await tooltrial(["--http", "--port", "70000", "--spool", spool])).code).toBe(2);
    expect(runFiles(spool)).toEqual([]);
  });

  it.each([
    [["--http", "--correlation", "x"], /--correlation is refused over HTTP/],
    [["--print-surface", "--description-set", "a,b"], /prints one set/],
    [["serve", "node", "server.js"], /put "--" before its command/],
  ])("refuses %j", async (args, message) => {
    expect(await tooltrial(args, { cwd: project })).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringMatching(message),
    });
  });
});

describe("drawing a set", () => {
  const draw = (descriptionSet) => drawSet({ descriptions: join(project, "descriptions"), descriptionSet }).set.name;

  it("gives each its share", () => {
    const drawn = Array.from({ length: 400 }, () => draw("original, a"));
    // Six standard deviations.
    expect(Math.abs(drawn.filter((name) => name === "a").length - 200)).toBeLessThan(60);
  });

  it("refuses a set that renames, unless it is served alone", () => {
    expect(() => draw("a,renames")).toThrow(/rt_grep\.md:1: the set "renames" renames "rt_grep"/);
    expect(draw("renames")).toBe("renames");
  });
});

describe("the protocol", () => {
  async function exchange(text, options = {}) {
    const surface = await echoSurface();
    const [events, warnings, output] = [[], [], new PassThrough()];
    surface.onCall((event) => events.push(event));
    const log = { warn: (message) => warnings.push(message) };
    await serveStdio(surface, { input: Readable.from([Buffer.from(text)]), output, log, ...options });
    return { answers: parseLines(output.read().toString()), events, warnings };
  }

  it("knows the revisions that the SDK knows, and offers the newest for any other", async () => {
    expect(PROTOCOL_VERSIONS).toEqual(SUPPORTED_PROTOCOL_VERSIONS);
    for (const [protocolVersion, agreed] of [
      ["2024-11-05", "2024-11-05"],
      ["1999", PROTOCOL_VERSIONS[0]],
    ]) {
      const { answers } = await exchange(jsonLines({ ...INITIALIZE, params: { protocolVersion } }));
      expect(answers[0].result.protocolVersion).toBe(agreed);
    }
  });

  it("answers each bad line with its error, and goes on", async () => {
    const good = jsonLines({ id: 1, method: "server/discover" }, callMessage(2, "echo", []), { id: 3, method: "ping" });
    const { answers } = await exchange(`{oops\n\r\n[]\n${good.trimEnd()}`);
    const endings = answers.map(({ id, error }) => `${id} ${error?.code ?? "ok"}`);
    expect(endings.sort()).toEqual(["1 -32601", "2 -32602", "3 ok", "null -32600", "null -32700"]);
  });

  it("neither answers nor records a cancelled call", async () => {
    const cancel = { method: "notifications/cancelled", params: { requestId: 1 } };
    const { answers, events } = await exchange(jsonLines(callMessage(1, "wait"), cancel, callMessage(2, "echo")));
    expect(answers.map(({ id }) => id)).toEqual([2]);
    expect(events.map(({ tool }) => tool)).toEqual(["echo"]);
  });

  it("gives up on a call that outlasts the input by the deadline", async () => {
    const { warnings } = await exchange(jsonLines(INITIALIZE, callMessage(1, "wait")), { drainMs: 50 });
    expect(warnings).toEqual([expect.stringContaining("Requests left unanswered: 1")]);
  });

  it("reads the same lines however the bytes are cut, and skips only those past the limit", async () => {
    const line = fc.string({ unit: "grapheme", maxLength: 12 }).map((text) => `<${text}>`);
    await fc.assert(
      fc.asyncProperty(fc.array(line), fc.integer({ min: 1, max: 40 }), async (lines, size) => {
        const bytes = Buffer.from(lines.join("\n"));
        const starts = Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) => index * size);
        const input = Readable.from(starts.map((start) => bytes.subarray(start, start + size)));
        const read = [];
        readLines(input, { onLine: (each) => read.push(each), onTooLong: () => read.push(null) }, 20);
        await once(input, "end");
        expect(read).toEqual(lines.map((each) => (Buffer.byteLength(each) > 20 ? null : each)));
      }),
    );
  });
});

it("reads time limits as seconds unless a unit says otherwise", () => {
  const read = (text) => parseTimeLimit(text, "--call-timeout");
  expect(["2", ".5", "500ms", "5m", "0"].map(read)).toEqual([2000, 500, 500, 300_000, Infinity]);
  for (const bad of ["", "-1", "soon", "1,5"]) expect(() => read(bad)).toThrow("--call-timeout takes seconds");
});
