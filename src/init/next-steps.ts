import { existsSync } from "node:fs";
import { basename, delimiter, dirname, join, relative, resolve } from "node:path";
import { isInside } from "../files/confine.js";
import { PACKAGE_ROOT } from "../files/locations.js";
import { shellWord } from "../files/terminal.js";
import { HOST_JUDGES } from "../judges/references.js";
import { ORIGINAL } from "../surface/set.js";
import type { Starter } from "./init.js";

/** In full, since a host starts servers from another folder and often with another PATH. */
const PROGRAM = [process.execPath, join(PACKAGE_ROOT, "dist", "cli", "bin.js")];

/** npx and npm scripts put it there for their own run only. */
function isOnPath(): boolean {
  const folders = (process.env.PATH ?? "").split(delimiter).filter((each) => basename(each) !== ".bin");
  return folders.some((each) => existsSync(join(each, "tooltrial")));
}

const shown = (path: string): string => (isInside(resolve(), path) ? relative(".", path) : path);

function commandLine(words: string[]): string {
  return `     ${words.map((word) => shellWord(word)).join(" ")}`;
}

function listFiles(files: string[], { setFolder }: Starter): string {
  const inSet = files.filter((file) => dirname(file) === setFolder).length;
  const others = files.filter((file) => dirname(file) !== setFolder).map((file) => basename(file));
  return [...others, ...(inSet ? [`${inSet} ${inSet === 1 ? "file" : "files"} of the set`] : [])].join(", ");
}

/** What was written, and the way from there to a verdict and to a host. */
export function nextSteps(starter: Starter): string {
  const { written, kept, suite, serve } = starter;
  const hadSuite = kept.includes(suite);
  const command = (name: string, ...flags: string[]): string =>
    commandLine(["tooltrial", name, ...(shown(suite) === "suite.yaml" ? [] : [shown(suite)]), ...flags]);
  const done = [
    `In ${dirname(suite)}:`,
    written.length > 0 && `  Wrote ${listFiles(written, starter)}.`,
    kept.length > 0 && `  Kept, since they exist: ${listFiles(kept, starter)}.`,
    starter.withheldSource &&
      !hadSuite &&
      "  The server's command, URL or options may hold a secret, so no file has them: the suite reads the snapshot.",
  ];
  const steps = [
    "",
    !isOnPath() && `Below, tooltrial stands for: ${commandLine(PROGRAM).trim()}`,
    "1. Get cases. Tell a coding agent, in a session that has not seen these tools:",
    `     Follow ${shown(starter.brief)}`,
    `   Then take its answer in. With --writer ${HOST_JUDGES}, this drafts them itself:`,
    command("cases"),
    "2. Ask your agent which tools it would call. This writes sheets for it, and scores them when it is run again:",
    command("bench", ...(hadSuite ? ["--sets", `${ORIGINAL},${starter.set}`] : [])),
    `3. Write new descriptions as the bodies of the files in ${shown(starter.setFolder)}, and step 2 compares them with the present ones.`,
    serve
      ? `4. If "${starter.set}" wins, "tooltrial apply ${starter.set}" moves its text into your source. Or serve it:`
      : "To serve a set, run init again with the live server in place of --surface.",
    serve && commandLine(["claude", "mcp", "add", starter.name, "--", ...PROGRAM, ...serve]),
  ];
  const lines = [
    ...done,
    ...(starter.fault ? ["  The tools were listed, but files are missing. Running this again adds them."] : steps),
  ];
  return `${lines.filter((line) => typeof line === "string").join("\n")}\n`;
}
