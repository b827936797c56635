// A program that follows the docs keeps working: every JavaScript and TypeScript block in them runs here.

import { execFile } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { beforeAll, expect, test } from "vitest";
import { folder } from "../support/folder.js";
import { connectHost, program } from "../support/host.js";
import { REPO } from "../support/program.js";

/** The reference is generated from the source, and its blocks are declarations. */
const pages = readdirSync(join(REPO, "docs"), { recursive: true, encoding: "utf8" })
  .filter((name) => name.endsWith(".md") && !name.startsWith("reference"))
  .map((name) => join("docs", name));

const BLOCK = /^ *```(m?js|javascript|m?ts|typescript)\b.*\n([\s\S]*?)^ *```/gm;

const examples = ["README.md", ...pages].flatMap((page) => {
  const text = readFileSync(join(REPO, page), "utf8");
  return [...text.matchAll(BLOCK)].map(({ 1: language, 2: code, index }) => {
    const place = `${page}:${text.slice(0, index).split("\n").length}`;
    return { place, code, stem: place.replace(/\W/g, "-"), ending: /^(m?ts|type)/.test(language) ? "ts" : "js" };
  });
});

/** What the examples leave to the reader: a server, and a transport whose host lists the tools and hangs up. */
const READERS_OWN = `
  import { Client } from "@modelcontextprotocol/sdk/client/index.js";
  import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
  import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
  import * as v2 from "@modelcontextprotocol/server";
  import * as stdio from "@modelcontextprotocol/server/stdio";

  declare global {
    var serveStdio: typeof stdio.serveStdio, createMcpHandler: typeof v2.createMcpHandler;
    var buildServer: () => v2.McpServer, server: McpServer, transport: InMemoryTransport;
  }
  const info = { name: "own", version: "1" };
  const [ours, theirs] = InMemoryTransport.createLinkedPair();
  globalThis.serveStdio = stdio.serveStdio;
  globalThis.createMcpHandler = v2.createMcpHandler;
  globalThis.buildServer = () => new v2.McpServer(info);
  globalThis.server = new McpServer(info);
  globalThis.transport = ours;
  server.registerTool("add_note", {}, () => ({ content: [] }));
  const host = new Client(info);
  void host.connect(theirs).then(() => host.listTools()).then(() => host.close());`;

/** With a folder of sets that exists, and any free port. */
const adapted = (code: string): string =>
  code
    .replaceAll('"/path/to/descriptions"', JSON.stringify(join(REPO, "examples/descriptions")))
    .replace(/(?<=port: |listen\()\d+/g, "0");

const compilerOptions = { strict: true, module: "nodenext", target: "es2023", types: ["node"], skipLibCheck: true };
const home = folder({
  "package.json": '{ "type": "module" }',
  "tsconfig.json": JSON.stringify({ compilerOptions }),
  "readers-own.ts": READERS_OWN,
  "src/a.txt": "",
  "descriptions/terse/rt_glob.md": "Finds files.",
  ...Object.fromEntries(examples.map(({ stem, ending, code }) => [`${stem}.${ending}`, adapted(code)])),
});

/** What the program printed. If it fails, the error says that too. */
const node = (...args: string[]): Promise<string> =>
  promisify(execFile)(process.execPath, args, { cwd: home, env: { ...process.env, FORCE_COLOR: "0" } }).then(
    ({ stdout }) => stdout,
    ({ message, stdout }) => Promise.reject(new Error(message + stdout)),
  );

// The package is found by its name, and the TypeScript blocks must compile against its types.
beforeAll(async () => {
  mkdirSync(join(home, "node_modules"));
  symlinkSync(REPO, join(home, "node_modules/tooltrial"), "junction");
  for (const scope of ["@modelcontextprotocol", "@types"]) {
    symlinkSync(join(REPO, "node_modules", scope), join(home, "node_modules", scope), "junction");
  }
  await node(join(REPO, "node_modules/typescript/bin/tsc"));
});

test("the docs' examples are found", () => expect(examples.length).toBeGreaterThanOrEqual(7));

test.each(examples)("the example at $place runs, and prints what its comments say", async ({ stem, code }) => {
  const promised = [...code.matchAll(/console\.log\(.*; \/\/ (.*)/g)].map(([, text]) => `${text}\n`);
  // An example may leave a server listening.
  const script = `await import("./readers-own.js"); await import("./${stem}.js"); process.exit();`;
  expect(await node("--input-type=module", "--eval", script)).toBe(promised.join(""));
});

test("the provider of the docs is served as they say", async () => {
  const { stem } = examples.find(({ code }) => code.includes('name: "greeter"'));
  const host = await connectHost(program("--provider", join(home, `${stem}.js`), "--greeting", "Ahoy"));
  expect(await host.call("greet", { who: "Ann" })).toMatchObject({ content: [{ text: "Ahoy, Ann." }] });
  expect(await host.call("greet", { who: " " })).toMatchObject({ isError: true, content: [{ text: "Give a name." }] });
});
