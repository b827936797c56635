import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folder } from "../../support/folder.js";
import { workspace } from "../../support/workspace.js";

const SECRET = [
  ".env",
  "api/.ENV.local",
  "prod.env",
  ".npmrc",
  "keys/id_ed25519",
  "tls/a.pem",
  ".ssh/work",
  ".aws/credentials",
];
const PUBLIC = [".env.example", ".env.local.sample", "keys/id_ed25519.pub", "src/env.ts", "venv/.env/site.py"];
const root = folder(Object.fromEntries([...SECRET, ...PUBLIC].map((path) => [path, "token hunter2\n"])));
symlinkSync(".env", join(root, "notes.txt"));
const call = await workspace(root);

test.each([...SECRET, "notes.txt", "src/../.env"])("%s is neither read nor searched by name", async (path) => {
  for (const result of [
    await call("rt_read_local_file", { path }),
    await call("rt_grep", { pattern: "token", path }),
  ]) {
    expect(result).toMatchObject({ outcome: "refused", text: expect.stringContaining("holds credentials") });
  }
});

test("searches pass over credentials, and over nothing else", async () => {
  expect((await call("rt_grep", { pattern: "hunter2", glob: "*" })).items).toEqual(PUBLIC);
  expect((await call("rt_search", { query: "hunter2" })).items.toSorted()).toEqual(PUBLIC);
  expect((await call("rt_read_local_file", { path: ".env.example" })).text).toContain("hunter2");
});
