#!/usr/bin/env node
import fs from "node:fs";
import { Writable } from "node:stream";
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

// With no listener of ours, proper-lockfile ends the process when a write passes `ulimit -f`. That write should just fail.
process.on("SIGXFSZ", () => {});

/** Node's own stream takes a short write to a file, as on a disk that fills, for a whole one. This one reports it. */
function fileOutput(descriptor: number): NodeJS.WriteStream {
  // Taken now, since `serve` redirects it.
  const { writeSync } = fs;
  const stream = new Writable({
    write(chunk: Buffer, _encoding, done) {
      try {
        for (let written = 0; written < chunk.length; ) written += writeSync(descriptor, chunk, written);
      } catch (error) {
        return done(error as Error);
      }
      done();
    },
  });
  // A terminal's members are used only where `isTTY` is true.
  return stream as NodeJS.WriteStream;
}

const { stdin, stderr } = process;
const stdout = fs.fstatSync(process.stdout.fd).isFile() ? fileOutput(process.stdout.fd) : process.stdout;
// Bound now, since `serve` redirects both.
const [writeOut, writeError] = [stdout.write.bind(stdout), stderr.write.bind(stderr)];
const flush = (write: typeof writeOut, text = ""): Promise<unknown> => new Promise((done) => write(text, done));
let lost: Error | undefined;
// A reader that has gone, as with `| head`, is no failure of ours.
stdout.on("error", (error) => {
  if (!["EPIPE", "ECONNRESET", "EOF"].includes(codeOf(error) ?? "")) lost ??= error;
});
stderr.on("error", () => {});

const code = await main(process.argv.slice(2), { stdin, stdout, stderr, signal: interruption.signal });

// A provider's stray timer must not keep us alive, but output to a pipe must be written first.
await flush(writeOut);
// A failed write emits `error` only after its callback has run.
await setImmediate();
const lastWords = lost && `tooltrial: standard output could not be written (${lost.message}). Send it elsewhere.\n`;
await settlesWithin(STDERR_DEADLINE_MS, flush(writeError, lastWords));
process.exit(lost && code === EXIT.done ? EXIT.couldNotRun : code);
