import type { Argv } from "yargs";
import { UserError } from "../base/errors.js";
import { APP_VERSION } from "../files/locations.js";
import { oneLine } from "../text/escape.js";

export const EXIT = { done: 0, gateFailed: 1, couldNotRun: 2, interrupted: 130 } as const;

export interface Io {
  stdin: NodeJS.ReadStream;
  /** Results only. */
  stdout: NodeJS.WriteStream;
  stderr: NodeJS.WriteStream;
  /** Aborted on SIGINT or SIGTERM. */
  signal: AbortSignal;
}

/** The columns to fold results to. A pipe gets whole lines, for `grep`, unless `COLUMNS` is set. */
export function widthOf({ stdout }: Io): number | undefined {
  return (stdout.isTTY && stdout.columns) || Number(process.env.COLUMNS) || undefined;
}

/** What each file in this folder exports as `run`: parse, call the library, print, and return the exit code. */
export type Command = (args: string[], io: Io) => Promise<number>;

export const textFlag = (description: string) => ({ type: "string", requiresArg: true, description }) as const;
export const listFlag = (description: string) => ({ ...textFlag(description), array: true }) as const;
export const switchFlag = (description: string) => ({ type: "boolean", description }) as const;

/** One line on standard error. It may hold users' text. */
export function say({ stderr }: Io, line: string): void {
  stderr.write(`${oneLine(line)}\n`);
}

/** Ends a command that has printed its help or the version, and so has nothing more to do. */
export class HelpShown extends Error {}

/** Parses a command's flags strictly. */
export async function parseFlags<Flags>(
  args: string[],
  io: Io,
  usage: string,
  declare: (parser: Argv) => Argv<Flags>,
): Promise<Flags & { positionals: string[]; afterDashes: string[] }> {
  const { default: yargs } = await import("yargs");
  const parser = yargs()
    .scriptName("tooltrial")
    .usage(usage)
    .version(APP_VERSION)
    .alias("help", "h")
    .locale("en")
    .wrap(Math.min(110, widthOf(io) ?? 110))
    .parserConfiguration({
      "camel-case-expansion": false,
      "dot-notation": false,
      "greedy-arrays": false,
      "parse-positional-numbers": false,
      "populate--": true,
    })
    .strictOptions()
    .middleware((_flags, instance?: unknown) => refuseRepeats(args, instance), true);

  let printed = "";
  let fault: Error | undefined;
  const flags = await declare(parser).parse(args, {}, (error, _flags, output) => {
    [fault, printed] = [error, output];
  });
  if (fault) throw new UserError(`${fault.message}\nRun with --help to see the flags.`);
  if (printed) {
    io.stdout.write(`${printed}\n`);
    throw new HelpShown();
  }
  const afterDashes = (flags["--"] ?? []) as unknown[];
  return { ...(flags as Flags), positionals: flags._.map(String), afterDashes: afterDashes.map(String) };
}

interface Declared {
  key: Record<string, boolean>;
  array: string[];
  boolean: string[];
}

/** Only a list may be repeated. The words are read as typed, since yargs drops, joins or adds up repeated values. */
function refuseRepeats(args: string[], instance: unknown): void {
  const { key: known, array: lists, boolean: switches } = (instance as { getOptions(): Declared }).getOptions();
  const seen = new Map<string, string>();
  for (const [at, word] of args.entries()) {
    if (word === "--") return;
    // A short flag may have its value attached, as in -k3.
    const typed = (/^--([^=]+)/.exec(word) ?? /^-([a-z])/.exec(word))?.[1] ?? "";
    const name = Object.hasOwn(known, typed) ? typed : typed.replace(/^no-/, "");
    if (!Object.hasOwn(known, name)) continue;
    const isSwitch = switches.includes(name);
    if (name !== typed && !isSwitch) throw new UserError(`--${name} takes a value, so there is no --${typed}.`);
    if (lists.includes(name)) continue;
    const setting = word + (/^(true|false)$/.exec(args[at + 1] ?? "")?.[0] ?? "");
    if (seen.has(name) && !(isSwitch && seen.get(name) === setting)) {
      throw new UserError(`--${name} is given twice, and takes one value. Give it once.`);
    }
    seen.set(name, setting);
  }
}

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** Reads a time limit in milliseconds. A bare number is seconds, and zero is no limit. */
export function parseTimeLimit(text: string | undefined, flag: string): number | undefined {
  if (text === undefined) return undefined;
  const [, amount, unit = "s"] = /^(\d+\.?\d*|\.\d+) ?(ms|s|m|h)?$/.exec(text.trim()) ?? [];
  if (amount === undefined) throw new UserError(`${flag} takes seconds, or a time such as 500ms or 5m; 0 is no limit.`);
  return Number(amount) * (UNIT_MS[unit] as number) || Number.POSITIVE_INFINITY;
}
