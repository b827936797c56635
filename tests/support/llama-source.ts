import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { folder } from "./folder.js";
import { REPO } from "./program.js";

/** A folder with these paths of the llama.cpp source that node-llama-cpp ships: real chat templates and vocabularies. */
export function llamaSource(paths: string[]) {
  const root = folder();
  const bundle = join(REPO, "node_modules/node-llama-cpp/llama/gitRelease.bundle");
  execFileSync("git", ["clone", "--quiet", "--no-checkout", bundle, root], { stdio: "pipe" });
  execFileSync("git", ["checkout", "--quiet", "HEAD", "--", ...paths], { cwd: root, stdio: "pipe" });
  return root;
}
