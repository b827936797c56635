import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { GENERATED } from "../scripts/generated.js";
import { GENERATE } from "../scripts/reference/markdown.js";
import { REPO } from "./support/program.js";

test.each(Object.keys(GENERATED))("%s is not stale", async (file) => {
  expect(readFileSync(join(REPO, file), "utf8"), `Run "${GENERATE} ${file}"`).toBe(await GENERATED[file]());
});

test("every page of the reference that says it is generated still is", () => {
  const pages = readdirSync(join(REPO, "docs/reference")).map((name) => `docs/reference/${name}`);
  const claiming = pages.filter((page) => readFileSync(join(REPO, page), "utf8").includes(GENERATE));
  expect(["surface.json", ...claiming]).toEqual(Object.keys(GENERATED));
});
