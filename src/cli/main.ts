import { codeOf, isUserError, UserError } from "../base/errors.js";
import { suggestName } from "../base/suggest.js";
import { plainText } from "../files/terminal.js";
import { type Command, EXIT, HelpShown, type Io } from "./command.js";

/** Each is `cli/<name>.ts`, loaded only when it is run. */
const COMMANDS: Record<string, string> = {
  init: "Write a first set and suite from a live server",
  audit: "Say what all of a host's servers cost, where they collide, and what to change",
  cases: "Draft requests for a suite, or take them from your transcripts",
  bench: "Score and compare sets on a suite's cases, and say what to fix",
  explain: "Say what each sentence of a description earns, steals and costs",
  tune: "Make a set that mends what the judges miss, and test it on held-out cases",
  trim: "Make a shorter set, and bound what it loses",
  apply: "Get a set's text into the server's source, and check that it is there",
  report: "Score stored trials again, merging shards",
  diff: "Compare two surfaces",
  lint: "Check a surface and its set, or a suite",
  serve: "Serve the surface over MCP; its flags also work with no command",
  spool: "Report on recorded calls, by set",
  smoke: "Shake hands with a server and say what is wrong",
  recode: "Rewrite files from another encoding as UTF-8",
};

const EXAMPLES = `Start from your own server, which writes suite.yaml and a set to edit:
  tooltrial init -- node my-server.js
Have your coding agent draft cases, and then say which tool it would call for each:
  tooltrial cases
  tooltrial bench
After a change to the wording, ask again and compare:
  tooltrial bench --base main --fail-on worse,broken
Serve a set:
  tooltrial serve --description-set candidate -- node my-server.js
`;

function overview(): string {
  const rows = Object.entries(COMMANDS).map(([name, job]) => `  ${name.padEnd(9)}${job}\n`);
  return `${EXAMPLES}\nUsage: tooltrial <command> [flags]\n\nCommands (each takes --help):\n${rows.join("")}`;
}

async function route(args: string[], io: Io): Promise<number> {
  const [first = "-"] = args;
  if (first === "help") return route([...args.slice(1, 2), "--help"], io);
  if (first === "--help" || first === "-h") {
    io.stdout.write(overview());
    return EXIT.done;
  }
  const [name, rest] = first.startsWith("-") ? ["serve", args] : [first, args.slice(1)];
  if (!Object.hasOwn(COMMANDS, name)) {
    throw new UserError(`There is no command "${name}". ${suggestName(name, Object.keys(COMMANDS))}`);
  }
  const { run }: { run: Command } = await import(`./${name}.js`);
  return run(rest, io);
}

function describeFailure(error: unknown): string {
  if (isUserError(error)) return error.message;
  // A full disk or a folder that cannot be written is no bug of ours, and the system's message names the path.
  if (error instanceof Error && "syscall" in error && codeOf(error)) return error.message;
  return `This is a bug in tooltrial. Please report it.\n${error instanceof Error ? error.stack : String(error)}`;
}

export async function main(args: string[], io: Io): Promise<number> {
  try {
    return await route(args, io);
  } catch (error) {
    if (error instanceof HelpShown) return EXIT.done;
    if (io.signal.aborted) return EXIT.interrupted;
    io.stderr.write(`tooltrial: ${plainText(describeFailure(error))}\n`);
    return EXIT.couldNotRun;
  }
}
