import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it, onTestFinished } from "vitest";
import { openSurface } from "../../src/sources/open.js";
import { fixture, stateless, wrapping } from "../support/eras.js";
import { folder } from "../support/folder.js";
import { jsonLines, program } from "../support/host.js";
import { callMessage, eventually, INITIALIZE, servingHttp } from "../support/http.js";

/** Of 64 KiB each, so 50 MiB. */
const MESSAGES = 800;
const INITIALIZED = { jsonrpc: "2.0", method: "notifications/initialized" };
const floodOf = (tally) => ({ tally, messages: MESSAGES });

/** How many messages the server has got rid of, once that has stopped growing. */
async function sentUntilStalled(tally) {
  const sent = () => readFileSync(tally).length;
  for (let before = await eventually(sent); ; before = sent()) {
    await sleep(500);
    if (sent() === before) return before;
  }
}

async function expectHeldBackThenWhole(tally, output) {
  expect(await sentUntilStalled(tally)).toBeLessThan(MESSAGES / 2);
  let heard = 0;
  for await (const line of createInterface({ input: output })) {
    if (line.includes("flooded")) break;
    if (line.includes("notifications/message")) heard++;
  }
  expect(heard).toBe(MESSAGES);
}

const olderHost = (args) => [INITIALIZE, INITIALIZED, callMessage(1, "flood", args)];
const newHost = (args) => [
  stateless(1, "tools/call", { name: "flood", arguments: args, _meta: { "io.modelcontextprotocol/logLevel": "info" } }),
];

it.each([
  ["an older", "stdio", olderHost],
  ["a new", "stdio", newHost],
  ["an older", "http", olderHost],
])("while %s host does not read, a server over %s waits, and nothing is lost", async (_era, far, messagesOf) => {
  const tally = join(folder(), "tally");
  const [command, ...args] = program("--stdio", ...(await wrapping(fixture("flood-server.mjs"), far)));
  const child = spawn(command, args, { stdio: ["pipe", "pipe", "ignore"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  child.stdin.write(jsonLines(...messagesOf(floodOf(tally))));
  await expectHeldBackThenWhole(tally, child.stdout);
});

it("the same holds for a host with a session over HTTP", async () => {
  const tally = join(folder(), "tally");
  const surface = await openSurface({ server: fixture("flood-server.mjs") });
  onTestFinished(() => surface.catalog.close());
  const send = await (await servingHttp({ surface })).session();
  await send({ body: INITIALIZED });
  const { response } = await send({ body: callMessage(1, "flood", floodOf(tally)) });
  await expectHeldBackThenWhole(tally, response);
});

it("a host that sends calls and reads no answer is itself made to wait", async () => {
  const [command, ...args] = program("--stdio", "--provider", "./benchmarks/serve/echo-provider.mjs");
  const child = spawn(command, args, { stdio: ["pipe", "pipe", "ignore"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  child.stdin.on("error", () => {}).write(jsonLines(INITIALIZE));
  await once(child.stdout, "readable");
  let taken = 0;
  for (; taken < MESSAGES; taken++) {
    const call = jsonLines(callMessage(taken + 1, "echo", { text: "x".repeat(65_536) }));
    if (!(await Promise.race([new Promise((done) => child.stdin.write(call, () => done(true))), sleep(1000)]))) break;
  }
  expect(taken).toBeLessThan(MESSAGES / 2);
  let answers = 0;
  child.stdin.end();
  for await (const _line of createInterface({ input: child.stdout })) answers++;
  expect(answers).toBe(taken + 2);
});
