import { expect, it } from "vitest";
import { folder } from "../support/folder.js";
import { AWKWARD } from "../support/host.js";
import { servingHttp } from "../support/http.js";
import { tooltrial } from "../support/program.js";

const CARELESS = `
  console.log("Server started!");
  require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
    const result = { protocolVersion: "1.0", capabilities: {}, serverInfo: { name: "c", version: "1" } };
    console.log(JSON.stringify({ jsonrpc: "2.0", id: JSON.parse(line).id, result: { ...result, tools: [{ name: "t" }] } }));
  });`;

it("passes a command that works, and makes the call that it is asked to", async () => {
  const { code, stdout } = await tooltrial(["smoke", "--call", "mirror", "--args", '{"size":1}', "--", ...AWKWARD]);
  expect(stdout).toMatch(/works\n {2}ok +handshake +awkward 9 over stdio.*ok +tools +12: mirror.*ok +call .*"size":1/s);
  expect(code).toBe(0);
});

it("fails a URL whose tool fails", async () => {
  const { code, stdout } = await tooltrial(["smoke", (await servingHttp()).url, "--call", "crash"]);
  expect([code, stdout]).toEqual([1, expect.stringMatching(/over Streamable HTTP.*failed +call +crash: it broke/s)]);
});

it("checks every server of a project, and says what is wrong with each", async () => {
  const mcpServers = {
    good: { command: AWKWARD[0], args: AWKWARD.slice(1) },
    careless: { command: process.execPath, args: ["-e", CARELESS] },
    missing: { command: "no-such-program" },
    unset: { url: `\${NEVER_SET}` },
  };
  const { code, stdout } = await tooltrial(["smoke", "--json"], {
    cwd: folder({ ".mcp.json": JSON.stringify({ mcpServers }) }),
  });
  const { ok, servers } = JSON.parse(stdout);
  const faults = ({ checks }) => checks.filter(({ status }) => status !== "ok").map(({ detail }) => detail);
  expect(servers.map(faults)).toEqual(
    [
      [],
      [/revision 1\.0/, /"tools" capability.*"t" needs an inputSchema/s, /printed "Server started!"/],
      [/was not found/],
      [/needs "type"/, /NEVER_SET is not set/],
    ].map((patterns) => patterns.map((pattern) => expect.stringMatching(pattern))),
  );
  expect([code, ok]).toEqual([1, false]);
});

it("cannot run with nothing to check", async () => {
  const { code, stderr } = await tooltrial(["smoke"], { cwd: folder() });
  expect([code, stderr]).toEqual([2, expect.stringContaining("Give a command after --")]);
});
