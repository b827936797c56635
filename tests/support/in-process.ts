import { Console } from "node:console";
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { main } from "../../dist/cli/main.js";
import { REPO, tooltrial } from "./program.js";

let isBusy = false;

/**
 * As `tooltrial`, but in this process, which saves loading the program for each step of a long scenario.
 *
 * Modules stay loaded between calls, so a secret stays masked once seen, a plugin is imported once, a folder is swept of
 * scratch files once, and a local model's runtime is set up once. Test those with `tooltrial`, as also signals and the
 * exit. Each command keeps a scenario on `tooltrial` too, to show that another process can read what it stores.
 */
export async function inProcess(args, { cwd = REPO, env = {} } = {}) {
  // `serve` takes over the streams and the handlers of its process.
  if (args[0] === "serve" || args[0].startsWith("-")) return tooltrial(args, { cwd, env });
  if (isBusy) throw new Error("A process has one folder and one environment, so run one command at a time.");
  const [stdin, stdout, stderr] = [new PassThrough().end(), new PassThrough(), new PassThrough()];
  const printed = Promise.all([text(stdout), text(stderr)]);
  const before = { cwd: process.cwd(), env: { ...process.env }, console };
  isBusy = true;
  try {
    enter({ cwd, env: { ...before.env, ...env }, console: new Console(stdout, stderr) });
    const code = await main(args, { stdin, stdout, stderr, signal: new AbortController().signal });
    for (const stream of [stdout, stderr]) stream.end();
    const [out, error] = await printed;
    return { code, stdout: out, stderr: error };
  } finally {
    enter(before);
    isBusy = false;
  }
}

function enter({ cwd, env, console }) {
  process.chdir(cwd);
  for (const name of Object.keys(process.env)) if (env[name] === undefined) delete process.env[name];
  for (const [name, value] of Object.entries(env)) if (value !== undefined) process.env[name] = value;
  globalThis.console = console;
}
