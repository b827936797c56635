import { basename, dirname, join } from "node:path";
import { PACKAGE_ROOT } from "../files/locations.js";
import { shellWord } from "../files/terminal.js";
import { HOST_JUDGES } from "../judges/references.js";
import { ORIGINAL } from "../surface/set.js";
import type { Starter } from "./init.js";

/** In full, since a host starts servers from another folder and often with another PATH. */
const PROGRAM = [process.execPath, join(PACKAGE_ROOT, "dist", "cli", "bin.js")];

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
    "1. Get cases. Tell a coding agent, in a session that has not seen these tools:",
    `     Follow ${starter.brief}`,
    `   Then take its answer in. With --writer ${HOST_JUDGES}, this drafts them itself:`,
    commandLine([...PROGRAM, "cases", suite]),
    "2. See what goes wrong (add --model search for a first look in seconds):",
    commandLine([...PROGRAM, "bench", suite, ...(hadSuite ? ["--sets", `${ORIGINAL},${starter.set}`] : [])]),
    '3. Have the set "tuned" made for you:',
    commandLine([...PROGRAM, "tune", suite, "--model", "search"]),
    "   Or write descriptions as the bodies of the files here, and step 2 compares them with the present ones:",
    `     ${starter.setFolder}`,
    serve
      ? `4. If a set wins, serve it, with its name in place of "${starter.set}":`
      : "To serve a set, run init again with the live server in place of --surface.",
    serve && commandLine(["claude", "mcp", "add", starter.name, "--", ...PROGRAM, ...serve]),
  ];
  const lines = [
    ...done,
    ...(starter.fault ? ["  The tools were listed, but files are missing. Running this again adds them."] : steps),
  ];
  return `${lines.filter((line) => typeof line === "string").join("\n")}\n`;
}
