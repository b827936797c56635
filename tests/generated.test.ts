import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { GENERATED } from "../scripts/generated.js";
import { REPO } from "./support/program.js";

test.each([
  ["surface.json", "npm run snapshot"],
  ["docs/tools.md", "npm run docs:tools"],
])("%s is not stale", async (file, command) => {
  expect(readFileSync(join(REPO, file), "utf8"), `Run "${command}"`).toBe(await GENERATED[file]());
});
