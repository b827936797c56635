// Writes suites that put the semble benchmark's questions on axios and tRPC to rt_search: over each package's source,
// and over the whole package, with its built copies and docs. It fetches the two packages with npm and runs none of them.
// The data folder holds axios.json and trpc.json: lists of { query, relevant, secondary }.

import { execFileSync, execSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { join, posix, resolve } from "node:path";
import { writeSearchSuite } from "./search-suite.js";

const [data, out] = process.argv.slice(2).map((path) => resolve(path));
if (!data || !out) {
  console.error("Usage: tsx benchmarks/public/code-search.ts <data folder> <output folder>");
  process.exit(2);
}

const PACKAGES = [
  { name: "axios", spec: "axios@1.7.9", inRepository: ".", source: "lib" },
  { name: "trpc", spec: "@trpc/server@11.16.0", inRepository: "packages/server", source: "src" },
];

/** An answer may also give lines, which a ranking of files has no use for. */
type Answer = string | { path: string };

interface Question {
  query: string;
  relevant: Answer[];
  secondary?: Answer[];
}

const pathOf = (answer: Answer): string => (typeof answer === "string" ? answer : answer.path);

for (const { name, spec, inRepository, source } of PACKAGES) {
  const folder = join(out, name);
  mkdirSync(folder, { recursive: true });
  const tarball = execSync(`npm pack --silent ${spec}`, { cwd: folder, encoding: "utf8" }).trim();
  execFileSync("tar", ["-xzf", tarball], { cwd: folder });

  const questions: Question[] = JSON.parse(readFileSync(join(data, `${name}.json`), "utf8"));
  const write = (suite: string, root: string, answers: (question: Question) => Answer[]): void => {
    const cases = questions.map((question) => ({
      prompt: question.query,
      relevant: answers(question).map((answer) => posix.relative(posix.join(inRepository, root), pathOf(answer))),
    }));
    writeSearchSuite(out, suite, cases, { root: join(folder, "package", root), metric: "ndcg@10" });
  };
  write(name, source, ({ relevant }) => relevant);
  write(`${name}-secondary`, source, ({ relevant, secondary = [] }) => [...relevant, ...secondary]);
  write(`${name}-package`, ".", ({ relevant }) => relevant);
}
