import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, it } from "vitest";
import { folder } from "../support/folder.js";
import { inProcess } from "../support/in-process.js";
import { REPO, tooltrial } from "../support/program.js";
import { SHOP } from "../support/shop.js";

/** The built program, many times in one process, since there are hundreds of flags. */
const MANY = `
  import { PassThrough } from "node:stream";
  import { main } from "${pathToFileURL(join(REPO, "dist/cli/main.js"))}";
  const [print, results] = [process.stdout.write.bind(process.stdout), []];
  for (const args of JSON.parse(process.argv[1])) {
    const stream = new PassThrough();
    const code = await main(args, { stdin: stream, stdout: stream, stderr: stream, signal: new AbortController().signal });
    results.push({ code, printed: String(stream.read()) });
  }
  print(JSON.stringify(results), () => process.exit());`;

function runAll(commands) {
  const args = ["--no-warnings", "--input-type=module", "-e", MANY, JSON.stringify(commands)];
  return JSON.parse(execFileSync(process.execPath, args, { cwd: folder(), encoding: "utf8" }));
}

const refusal = (message) => ({ code: 2, printed: expect.stringContaining(message) });

/** Each of these uses every value. A new list belongs here once it does. */
const LISTS =
  "sets model send-key-to tool answer provider tools upstream-header host-capabilities allow-host allow-origin host ignore fail-on from".split(
    " ",
  );
const PROVIDERS = ["okf", "finding-models", "local-ai"].flatMap((name) => ["--provider", name]);
const overview = (await tooltrial(["--help"])).stdout;
const commands = overview.slice(overview.indexOf("\nCommands")).match(/(?<=^ {2})\w+/gm);

it.each(commands)("%s drops no value of a repeated flag", async (command) => {
  const start = ["serve", "lint", "init"].includes(command) ? [command, ...PROVIDERS] : [command];
  const entries = (await inProcess([...start, "--help"])).stdout.split(/^ {2}(?:-\w, | {4})?-(?=-|\w )-?/m).slice(1);
  const flags = entries
    .map((entry) => ({ name: /^[\w-]+/.exec(entry)[0], type: /\[(array|boolean)\]/.exec(entry)?.[1] }))
    .filter(({ name }) => !["help", "version"].includes(name));
  for (const { name } of flags.filter(({ type }) => type === "array")) expect(LISTS).toContain(name);
  const single = flags.filter(({ type }) => type !== "array");
  expect(single.length).toBeGreaterThan(1);
  const twice = single.map(({ name, type }) => [
    ...start,
    `--${name}`,
    ...(type ? [`--no-${name}`] : ["2", `--${name}=1`]),
  ]);
  expect(runAll(twice)).toEqual(single.map(({ name }) => refusal(`--${name} is given twice`)));
});

it("refuses the other ways to lose a value", () => {
  const faults = {
    "lint --surface tools.json --surface tools.json": "--surface is given twice",
    "report t.csv -k 1 --k 3": "--k is given twice",
    "report t.csv -k1 -k3": "--k is given twice",
    "report t.csv --k 1 -k3": "--k is given twice",
    "bench --no-sets": "there is no --no-sets",
    "bench -- node server.js": 'takes nothing after "--"',
    "lint --upstream-header A:1 --upstream-header a:2": "--upstream-header gives a twice",
  };
  expect(runAll(Object.keys(faults).map((command) => command.split(" ")))).toEqual(Object.values(faults).map(refusal));
});

it("takes a list's values and a switch twice, and leaves a server's own flags alone", async () => {
  const cwd = folder(SHOP);
  const { stdout } = await tooltrial("bench --json --json --sets original --sets greedy".split(" "), { cwd });
  expect(JSON.parse(stdout).arms.map(({ set }) => set)).toEqual(expect.arrayContaining(["original", "greedy"]));
  const { stderr } = await tooltrial("lint -- absent-program --server a --server b".split(" "), { cwd });
  expect(stderr).toContain("absent-program");
});
