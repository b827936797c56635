#!/usr/bin/env node
import { EXIT } from "./command.js";
import { main } from "./main.js";

const SHUTDOWN_DEADLINE_MS = 5000;

const interruption = new AbortController();
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
  process.on(signal, () => {
    if (interruption.signal.aborted) process.exit(EXIT.interrupted);
    interruption.abort();
    setTimeout(() => process.exit(EXIT.interrupted), SHUTDOWN_DEADLINE_MS).unref();
  });
}

const { stdin, stdout, stderr } = process;
// Bound now, since `serve` redirects `stdout.write`.
const flushes = [stdout, stderr].map((stream) => stream.write.bind(stream));
// A reader that has gone, as with `| head`, is no failure of ours.
for (const stream of [stdout, stderr]) stream.on("error", () => {});

const code = await main(process.argv.slice(2), { stdin, stdout, stderr, signal: interruption.signal });

// A provider's stray timer must not keep us alive, but output to a pipe must be written first.
await Promise.all(flushes.map((write) => new Promise((done) => write("", done))));
process.exit(code);
