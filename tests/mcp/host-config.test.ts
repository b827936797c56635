// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the syntax of hosts' configs
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { readHostConfig } from "../../src/sources/host-config.js";
import { chooseServer } from "../../src/sources/server-choice.js";
import { expandVariables } from "../../src/sources/variables.js";
import { fixture } from "../support/eras.js";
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

const targetsIn = (file, text, env = {}, others = {}) => {
  const project = folder({ [file]: text, ...others });
  const servers = readHostConfig(file, project).filter((server) => !server.disabled);
  expect(servers.flatMap((server) => server.unread)).toEqual([]);
  return { project, targets: servers.map((server) => server.target(env)) };
};

it.each([
  [
    ".codex/config.toml",
    `model = "m"
[mcp_servers.local]
command = "run"
args = ["-v"]
startup_timeout_sec = 20
env = { KEY = "k" }
[mcp_servers."far away"]
url = "http://h/mcp"
bearer_token_env_var = "SECRET"
[mcp_servers.off]
command = "x"
enabled = false`,
  ],
  [
    "opencode.jsonc",
    `{ "theme": "t", "mcp": { // ours
      "local": { "type": "local", "command": ["run", "-v"], "environment": { "KEY": "{file:key.txt}" } },
      "far": { "type": "remote", "url": "http://h/mcp", "headers": { "Authorization": "Bearer {env:SECRET}" } },
      "off": { "type": "local", "command": ["x"], "enabled": false } } }`,
  ],
  [
    ".gemini/settings.json",
    config({
      local: { command: "run", args: ["-v"], env: { KEY: "$SECRET" } },
      far: { httpUrl: "http://h/mcp", headers: { Authorization: "Bearer $SECRET" }, trust: true },
    }),
  ],
  [
    ".zed/settings.json",
    JSON.stringify({
      context_servers: {
        local: { command: { path: "run", args: ["-v"], env: { KEY: "k" } } },
        far: { url: "http://h/mcp", headers: { Authorization: "Bearer k" } },
      },
    }),
  ],
])("reads the same two servers from %s", (file, text) => {
  const { project, targets } = targetsIn(file, text, { SECRET: "k" }, { "key.txt": "k\n" });
  expect(targets).toEqual([
    { command: "run", args: ["-v"], env: { SECRET: "k", KEY: "k" }, cwd: project },
    { url: "http://h/mcp", headers: { Authorization: "Bearer k" }, sse: false },
  ]);
});

it("leaves an unset $NAME in Gemini's arguments to the shell, and refuses one elsewhere", () => {
  const read = (more) => targetsIn("gemini.json", config({ a: { command: "sh", ...more } }), { SET: "s" }).targets[0];
  expect(read({ args: ["$SET $UNSET"] }).args).toEqual(["s $UNSET"]);
  expect(() => read({ env: { A: "$UNSET" } })).toThrow("gemini.json:3: The variable UNSET is not set");
});

it("keeps a password's dollar sign, and fills in variables whatever the shape of an entry under mcpServers", () => {
  const read = (file, server) => targetsIn(file, config({ a: server }), { SET: "s" }).targets[0];
  expect(read("gemini.json", { command: "x", env: { PW: "pa$word" } }).env.PW).toBe("pa$word");
  expect(read("mcp.json", { type: "remote", url: "http://h/${SET}" }).url).toBe("http://h/s");
});

it("finds a project in Claude Code's own file by its Windows path", () => {
  const projects = { "C:/Work/shop": { mcpServers: { till: entry(["a"]) } }, "C:/Work/empty": { mcpServers: {} } };
  const file = join(folder({ ".claude.json": JSON.stringify({ projects }) }), ".claude.json");
  expect(readHostConfig(file, "c:\\work\\shop").map(({ name }) => name)).toEqual(["till"]);
  expect(() => readHostConfig(file, "C:\\Work\\empty")).toThrow(/has some: C:\/Work\/shop\.$/);
});

it.each([
  ["config.toml", '[mcp_servers.a]\ncommand = "x', /^config\.toml:2: not valid TOML/],
  ["config.toml", "\n[mcp_servers.a]\nargs = []", /^config\.toml:2: this server has neither/],
  ["config.yaml", "extensions:\n  a: { cmd: x }", /a config in YAML/],
  ["other.json", '{ "plugins": {} }', /no servers here, among "plugins"/],
])("says what is wrong with %s (%#)", (file, text, message) => {
  expect(() => targetsIn(file, text)).toThrow(message);
});

it("names a mistyped command, and what else of the entry has no effect", async () => {
  const typos = { command: "nod3", arg: ["s.js"], env: { TOKEN: "$TOKEN" } };
  const cwd = folder({ ".mcp.json": config({ shop: typos }) });
  const { code, stderr } = await tooltrial(["--print-surface", "--mcp-config", ".mcp.json"], { cwd });
  expect(code).toBe(2);
  expect(stderr).toContain('"shop" cannot start, because the command "nod3" was not found');
  expect(stderr).toContain('.mcp.json:3: the key "arg" is ignored. Did you mean "args"?');
  expect(stderr).toContain('"TOKEN" is passed on as text');
});

it.each([
  [{ disabledTools: ["count"] }, ["login"]],
  [{ includeTools: ["login(user)", "count"], excludeTools: ["count"] }, ["login"]],
  [{ enabled_tools: [] }, []],
  [{ tools: ["echo"] }, []],
])("offers and calls only the tools that %j allows", async (filter, offered) => {
  const [command, ...args] = fixture("careless-server.mjs");
  const cwd = folder({ ".mcp.json": config({ shop: { command, args, ...filter } }) });
  const host = await connectHost(program("--mcp-config", ".mcp.json"), { cwd });
  expect((await host.tools()).map(({ name }) => name)).toEqual(offered);
  expect((await host.call("count", { size: 2 })).content[0].text).toContain('does not allow "count"');
});
