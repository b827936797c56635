#!/usr/bin/env node
import fs from "node:fs";
import { setImmediate } from "node:timers/promises";
import { codeOf } from "../base/errors.js";
import { settlesWithin } from "../catalog/ceiling.js";
import { EXIT } from "./command.js";
import { main } from "./main.js";

const SHUTDOWN_DEADLINE_MS = 5000;
/** A host may never read standard error. */
const STDERR_DEADLINE_MS = 2000;

const interruption = new AbortController();
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
  process.on(signal, () => {
    if (interruption.signal.aborted) process.exit(EXIT.interrupted);
    interruption.abort();
    setTimeout(() => process.exit(EXIT.interrupted), SHUTDOWN_DEADLINE_MS).unref();
  });
}

// A write past a limit on file size must fail like any other, and the lock's library would end the process at it.
process.on("SIGXFSZ", () => {});

const { stdin, stdout, stderr } = process;
// Bound now, since `serve` redirects `stdout.write` and `fs.writeSync`.
const [writeOut, writeError] = [stdout.write.bind(stdout), stderr.write.bind(stderr)];
const flush = (write: typeof writeOut, text = ""): Promise<unknown> => new Promise((done) => write(text, done));
// Node takes a short write to a file, as on a disk that fills, for a whole one.
if (fs.fstatSync(stdout.fd).isFile()) {
  const { writeSync } = fs;
  stdout._write = (chunk: Buffer, _encoding, done): void => {
    try {
      for (let written = 0; written < chunk.length; ) written += writeSync(stdout.fd, chunk, written);
      done();
    } catch (error) {
      done(error as Error);
    }
  };
}
let lost: Error | undefined;
// A reader that has gone, as with `| head`, is no failure of ours.
stdout.on("error", (error) => {
  if (!["EPIPE", "ECONNRESET", "EOF"].includes(codeOf(error) ?? "")) lost ??= error;
});
stderr.on("error", () => {});

const code = await main(process.argv.slice(2), { stdin, stdout, stderr, signal: interruption.signal });

// A provider's stray timer must not keep us alive, but output to a pipe must be written first.
await flush(writeOut);
// The error of a write comes after its callback.
await setImmediate();
const lastWords = lost && `tooltrial: standard output could not be written (${lost.message}). Send it elsewhere.\n`;
await settlesWithin(STDERR_DEADLINE_MS, flush(writeError, lastWords));
process.exit(lost && code === EXIT.done ? EXIT.couldNotRun : code);
