// Builds dist/ from nothing. Plain JavaScript, since it must also run where no dev dependency is installed.

import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

/** The arguments to `node` that start the compiler. */
function compiler() {
  const installed = join(root, "node_modules", "typescript", "bin", "tsc");
  if (existsSync(installed)) return [installed];
  const npm = process.env.npm_execpath;
  if (!npm) throw new Error('TypeScript is not installed. Run "npm run build", which fetches it.');
  // Undoes what an outer `npm install -g`, `--omit` or `--dry-run` hands down.
  const undo = ["--global=false", "--dry-run=false", "--include=optional"];
  const typescript = `--package=typescript@${manifest.devDependencies.typescript}`;
  return [npm, "exec", "--yes", ...undo, typescript, "--", "tsc"];
}

const start = compiler();
rmSync(join(root, "dist"), { recursive: true, force: true });
// Checking is `npm run typecheck`. It needs the types of packages that a small install leaves out.
const flags = ["--noCheck", ...(existsSync(join(root, "node_modules", "@types", "node")) ? [] : ["--types", ""])];
const { status } = spawnSync(process.execPath, [...start, ...flags], { cwd: root, stdio: "inherit" });
if (status !== 0) process.exit(status ?? 1);
for (const bin of Object.values(manifest.bin)) chmodSync(join(root, bin), 0o755);
