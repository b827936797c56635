import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** Paths from `root` of the files in its day folders that end with `extension`, sorted. */
export function runFiles(root: string, extension = ".jsonl") {
  return readdirSync(root, { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(extension))
    .map((path) => path.replaceAll("\\", "/"))
    .sort();
}

/** Every record in a spool, parsed without the product's reader. */
export function spooledRecords(root: string) {
  return runFiles(root).flatMap((path) =>
    readFileSync(join(root, path), "utf8")
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line)),
  );
}
