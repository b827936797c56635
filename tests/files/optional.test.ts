import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import { importOptional, installCommand } from "../../src/files/optional.js";
import { folder } from "../support/folder.js";

const wanted = { name: "absent-package", version: "1.2.3", neededFor: "Testing" };

test("a missing package gets the command to run", async () => {
  const load = async () => createRequire(import.meta.url)(wanted.name);
  await expect(importOptional(wanted, load)).rejects.toThrow(
    /^Testing needs the package absent-package, which is not installed\. Run: npm install .*absent-package@1\.2\.3$/,
  );
});

test("a package that is there but broken is not called missing", async () => {
  const load = () => Promise.reject(new Error("invalid ELF header\nat dlopen"));
  await expect(importOptional(wanted, load)).rejects.toThrow("failed to load (invalid ELF header). Run:");
});

test("the command suits a clone, a project and a global install", () => {
  const project = folder({ "package.json": "{}" });
  expect(installCommand("a@1", project)).toBe(`npm install --prefix ${project} a@1`);
  expect(installCommand("a@1", join(project, "node_modules/tooltrial"))).toBe(`npm install --prefix ${project} a@1`);
  expect(installCommand("a@1", join(folder(), "lib/node_modules/tooltrial"))).toBe("npm install -g a@1");
});
