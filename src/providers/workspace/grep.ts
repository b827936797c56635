import { join } from "node:path";
import { holdsCredentials } from "../../files/confine.js";
import { unlessRefused } from "../../files/scratch.js";
import { defineTool, Refusal, type Tool } from "../../provider.js";
import { closedObjectOf, filesResult, READ_ONLY, unreadableNotes } from "../common/tools.js";
import { fileKind } from "./file-text.js";
import { locate } from "./paths.js";
import { binaryRefusal, cutAdvice, MAX_ROWS } from "./results.js";
import { matchingFiles, searchFiles, visibleFiles } from "./ripgrep.js";

const MAX_PATTERN_CHARS = 4000;
const MAX_COLUMNS = 300;

/** One thread searches the files in the order given, so that the same matches are kept at every cut. */
const FLAGS = [
  ...["--threads=1", "--no-mmap", "--text", "--crlf", "--null", "--with-filename", "--line-number", "--no-heading"],
  ...[`--max-columns=${MAX_COLUMNS}`, "--max-columns-preview"],
];

interface GrepArguments {
  pattern: string;
  path?: string;
  glob?: string;
  ignoreCase?: boolean;
  limit: number;
}

interface Match {
  path: string;
  /** The line's number, a colon and its text. */
  line: string;
}

async function filesInScope(root: string, { path, glob }: GrepArguments, signal: AbortSignal): Promise<string[]> {
  const scope = await locate(root, path ?? ".");
  if (scope.stats.isFile()) {
    if (fileKind(scope.real) !== "text") throw binaryRefusal(scope.path, scope.stats.size);
    return [scope.path];
  }
  const files = await (glob?.trim() ? matchingFiles(root, glob, signal) : visibleFiles(root, signal));
  const prefix = scope.path && `${scope.path}/`;
  return files.filter((file) => file.startsWith(prefix) && !holdsCredentials(`${root}/${file}`)).sort();
}

/** A file that has gone since ripgrep read it counts as binary. */
function kindOf(root: string, path: string): ReturnType<typeof fileKind> {
  return unlessRefused(() => fileKind(join(root, path))) ?? "binary";
}

/** The matches up to the limit, and one more if there is one. */
async function findMatches(root: string, args: GrepArguments, files: string[], signal: AbortSignal): Promise<Match[]> {
  const flags = [...FLAGS, args.ignoreCase ? "--ignore-case" : "--case-sensitive", `--regexp=${args.pattern}`];
  const matches: Match[] = [];
  let file = { path: "", isText: false };
  for await (const records of searchFiles(root, flags, files, "\n", signal)) {
    for (const record of records) {
      const end = record.indexOf("\0");
      const path = record.slice("./".length, end);
      // ripgrep's own test for binary files would drop a text file's matches for one NUL anywhere in it.
      if (path !== file.path) file = { path, isText: kindOf(root, path) === "text" };
      if (file.isText) matches.push({ path, line: record.slice(end + 1).trimEnd() });
      if (matches.length > args.limit) return matches;
    }
  }
  return matches;
}

/** The files that are not valid UTF-8. A line with an invalid byte fails even a pattern that allows any character. */
async function unreadableAmong(root: string, files: string[], signal: AbortSignal): Promise<string[]> {
  const flags = ["--files-with-matches", "--null", "--text", "--invert-match", "--regexp=^[^\\x00]*$"];
  const found: string[] = [];
  for await (const paths of searchFiles(root, flags, files, "\0", signal)) {
    found.push(...paths.map((path) => path.slice("./".length)).filter((path) => kindOf(root, path) !== "binary"));
  }
  return found;
}

export function grepTool(root: string): Tool {
  return defineTool<GrepArguments>(
    {
      name: "rt_grep",
      description: "Find the lines that contain an exact string, identifier or regular expression.",
      inputSchema: closedObjectOf(
        { pattern: { type: "string", description: "Regular expression", minLength: 1 } },
        {
          path: { type: "string", description: "Only this folder or file" },
          glob: { type: "string", description: "Only files that match this glob" },
          ignoreCase: { type: "boolean", description: "Match any case" },
          limit: { type: "integer", description: "Most lines", minimum: 1, default: 100 },
        },
      ),
      annotations: READ_ONLY,
    },
    async (args, { signal }) => {
      if (args.pattern.length > MAX_PATTERN_CHARS || /[\0\n]/.test(args.pattern)) {
        throw new Refusal(`A pattern is one line of text, of at most ${MAX_PATTERN_CHARS} characters.`);
      }
      const files = await filesInScope(root, args, signal);
      if (files.length === 0) {
        return filesResult(["No file to search there. Files that .gitignore excludes are left out."], []);
      }
      const limit = Math.min(args.limit, MAX_ROWS);
      const matches = await findMatches(root, { ...args, limit }, files, signal);
      const shown = matches.slice(0, limit);
      const paths = [...new Set(shown.map(({ path }) => path))];
      const lines = shown.length ? shown.map(({ path, line }) => `${path}:${line}`) : ["No line matches."];
      const isCut = matches.length > limit;
      if (isCut) lines.push(`[Cut at ${limit} lines; more match. ${cutAdvice(limit, "the pattern, path or glob")}]`);
      // A cut result already says that it is incomplete, so only the files that it shows are checked for bad encoding.
      lines.push(...unreadableNotes(await unreadableAmong(root, isCut ? paths : files, signal)));
      return filesResult(lines, paths);
    },
  );
}
