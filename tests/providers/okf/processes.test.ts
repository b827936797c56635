import { readdirSync, readFileSync, watch } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, test } from "vitest";
import { folder } from "../../support/folder.js";
import { BIN } from "../../support/program.js";

async function serve(root) {
  const args = [BIN, "--provider", "okf", "--bundle", root];
  const env = { OKF_MCP_WRITABLE: "1" };
  const transport = new StdioClientTransport({ command: process.execPath, args, env, stderr: "ignore" });
  const client = new Client({ name: "test", version: "0" });
  await client.connect(transport);
  const call = async (name, values) => {
    const result = await client.callTool({ name: `okf_${name}`, arguments: values });
    expect(result.isError, result.content[0].text).toBeFalsy();
  };
  return { call, pid: transport.pid, close: () => client.close() };
}

const YAML = "type: T\ntitle: A\ndescription: B\ngenerated: {by: process:test}";
const bodyOf = (word) => `${word}\n`.repeat(500_000);
const fileOf = (word) => `---\n${YAML}\n---\n\n${bodyOf(word)}`;
const LOG = `## 2020-01-01\n${`* ${"old ".repeat(250)}\n`.repeat(4000)}`;

/** Kills the server when it first changes a file, which is in the middle of a write of some megabytes. */
async function killWhileWriting(root, name, values) {
  const server = await serve(root);
  const watcher = watch(root, (_event, file) => {
    if (!file?.includes(".md")) return;
    watcher.close();
    process.kill(server.pid, "SIGKILL");
  });
  await expect(async () => {
    for (;;) await server.call(name, values);
  }).rejects.toThrow(/closed|Not connected|EPIPE/);
}

test.concurrent("kill -9 during a write leaves the concept whole, and the next writer tidies up", async () => {
  const root = folder({ "a.md": fileOf("old") });
  await killWhileWriting(root, "write_concept", { conceptId: "a", frontmatterYaml: YAML, body: bodyOf("new") });
  expect([fileOf("old"), fileOf("new")].includes(readFileSync(join(root, "a.md"), "utf8"))).toBe(true);

  const next = await serve(root);
  await next.call("regenerate_indexes", {});
  await next.close();
  expect(readdirSync(root).sort()).toEqual(["a.md", "index.md"]);
});

test.concurrent("kill -9 during an append leaves the log whole", async () => {
  const root = folder({ "log.md": LOG });
  await killWhileWriting(root, "append_log", { kind: "K", text: "new" });
  const log = readFileSync(join(root, "log.md"), "utf8");
  expect(log.endsWith(LOG)).toBe(true);
  expect(log.slice(0, -LOG.length)).toMatch(/^(## \S+\n\n(\* \*\*K\*\*: new\n)+\n)*$/);
});

test.concurrent("two servers appending at once lose no entry", async () => {
  const root = folder();
  const servers = await Promise.all([serve(root), serve(root)]);
  const entries = Array.from({ length: 40 }, (_, n) => `entry ${n}`);
  await Promise.all(entries.map((text, n) => servers[n % 2].call("append_log", { kind: "K", text })));
  await Promise.all(servers.map((server) => server.close()));
  expect(
    readFileSync(join(root, "log.md"), "utf8")
      .match(/entry \d+/g)
      .sort(),
  ).toEqual(entries.sort());
});
