// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the syntax of hosts' configs
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { readHostConfig } from "../../src/sources/host-config.js";
import { chooseServer } from "../../src/sources/server-choice.js";
import { expandVariables } from "../../src/sources/variables.js";
import { folder } from "../support/folder.js";
import { AWKWARD, connectHost, program } from "../support/host.js";
import { tooltrial } from "../support/program.js";

const entry = ([command, ...args], more = {}) => ({ command, args, ...more });
const config = (mcpServers) => JSON.stringify({ mcpServers }, null, 2);
const choose = (text, serverName = undefined) =>
  chooseServer({ mcpConfig: ".mcp.json", serverName }, folder({ ".mcp.json": text }));

it("wraps the one real server of a config from another folder, with its variables", async () => {
  const project = folder({
    ".mcp.json": config({
      real: entry([...AWKWARD, "${GIVEN}", "${ABSENT:-fallback}"], { env: { ADDED: "a-${GIVEN}" } }),
      reworded: entry(program("--mcp-config", ".mcp.json")),
      off: entry(["${NEVER_SET}"], { disabled: true }),
    }),
  });
  const env = { GIVEN: "given", TOOLTRIAL_TOKEN: "ours" };
  const host = await connectHost(program("--mcp-config", join(project, ".mcp.json")), { env });
  expect(await host.value("env", { name: "ADDED" })).toEqual({
    value: "a-given",
    cwd: project,
    args: ["given", "fallback"],
  });
  expect((await host.value("env", { name: "GIVEN" })).value).toBe("given");
  expect((await host.value("env", { name: "TOOLTRIAL_TOKEN" })).value).toBeUndefined();
});

it("stops a loop at its first turn", async () => {
  const flags = ["--mcp-config", ".mcp.json", "--server", "self"];
  const cwd = folder({ ".mcp.json": config({ self: entry(program(...flags)) }) });
  const { code, stderr } = await tooltrial(["--print-surface", ...flags], { cwd });
  expect([code, stderr]).toEqual([
    2,
    expect.stringContaining('.mcp.json:3: "self" starts a tooltrial that wraps "self"'),
  ]);
});

it("reads VS Code's form as Windows saves it, with comments and the editor's variables", () => {
  const text = `\ufeff{ // ours\r\n"servers": { /* "x": {} */\r\n"a": { "command": "C:\\\\bin\\\\npx.cmd", "envFile": ".env",
    "args": ["\${workspaceFolder}/s.js", "\${env:PORT}", 5,], },\r\n"b": { "type": "sse", "url": "http://h//x" } } }`;
  const project = folder({ ".vscode/mcp.json": Buffer.from(text, "utf16le"), ".env": "KEY='k'\r\n" });
  const targets = readHostConfig(".vscode/mcp.json", project).map((server) => server.target({ PORT: "1" }));
  expect(targets).toEqual([
    { command: "C:\\bin\\npx.cmd", args: [`${project}/s.js`, "1", "5"], env: { PORT: "1", KEY: "k" }, cwd: project },
    { url: "http://h//x", headers: {}, sse: true },
  ]);
});

it("never takes text inside a string for a comment or a trailing comma", () => {
  const project = folder();
  const word = fc.string({ unit: fc.constantFrom("/", "*", '"', "\\", ",", "]", "}", " ", "\n", "a") });
  fc.assert(
    fc.property(fc.array(word), (args) => {
      writeFileSync(join(project, "c.json"), `// "\n${config({ a: { command: "x", args } })} /* " */`);
      expect(readHostConfig("c.json", project)[0].target({}).args).toEqual(args);
    }),
  );
});

it("fills in variables once, and leaves a shell's own syntax alone", () => {
  const env = { A: "${B}", EMPTY: "" };
  expect(expandVariables("${A} ${EMPTY:-d} [${EMPTY}] ${U:-} $A ${1} ${A%x}", { env })).toBe(
    "${B} d []  $A ${1} ${A%x}",
  );
});

it.each([
  [config({ a: entry(["a"]), b: entry(["b"]) }), undefined, /several servers here\. Choose one with --server: a, b/],
  [config({ files: entry(["a"]) }), "file", /no server "file" here\. Did you mean "files"/],
  [config({ a: entry(["a"]), b: entry(["${NEVER_SET}"]) }), "b", /^\.mcp\.json:7: The variable NEVER_SET is not set/],
  [config({ a: entry(["${input:key}"]) }), "a", /:3: Only the editor can fill in/],
  [config({ a: { command: "a", args: "b c" } }), "a", /:3: "args" must be a list/],
  [config({ a: {} }), "a", /:3: this server has neither "command" nor "url"/],
  [config({ a: { url: "http://h", headers: { A: "b\nc" } } }), "a", /:3: The header "A" holds a line break/],
  [config({ a: entry(["tooltrial", "--mcp-config", ".mcp.json"]) }), undefined, /nothing to wrap/],
  ['{\n"mcpServers": {\n"a": { "command": "C:\\path" } } }', "a", /:3: not valid JSON/],
  ["[]", undefined, /:1: there are no servers here/],
])("says where a config is wrong: %#", (text, name, message) => {
  expect(() => choose(text, name)).toThrow(message);
});
