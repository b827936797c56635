import { execFile } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { beforeAll, describe, expect, test } from "vitest";
import { folder } from "../support/folder.js";
import { BIN, REPO } from "../support/program.js";

const PROGRAMS = ["serving", "measuring", "providing"];
const here = join(REPO, "tests", "promises");
const home = folder({ "package.json": '{ "type": "module" }' });

/** Gives nothing if the program succeeds, and else what it printed. */
const faultsOf = (...args) =>
  promisify(execFile)(process.execPath, args, { cwd: home }).then(
    () => "",
    ({ message, stdout }) => message + stdout,
  );

describe("programs written against 0.1.0", () => {
  let compilerSaid: string;
  beforeAll(async () => {
    for (const source of ["fixtures/0.1.0", "consumer-0.1.0"]) cpSync(join(here, source), home, { recursive: true });
    mkdirSync(join(home, "node_modules"));
    symlinkSync(REPO, join(home, "node_modules", "tooltrial"), "junction");
    for (const scope of ["@modelcontextprotocol", "@types"]) {
      symlinkSync(join(REPO, "node_modules", scope), join(home, "node_modules", scope), "junction");
    }
    compilerSaid = await faultsOf(join(REPO, "node_modules", "typescript", "bin", "tsc"));
  });

  test("use every export of that release", () => {
    const source = PROGRAMS.map((name) => readFileSync(join(home, `${name}.ts`), "utf8")).join();
    const released = readFileSync(join(home, "exports.txt"), "utf8").trim().split("\n");
    const isUsed = (line) =>
      new RegExp(`\\b${line.startsWith("tooltrial/provider") ? "kit" : "api"}\\.${line.split(" ").at(-1)}\\b`).test(
        source,
      );
    expect(released).toHaveLength(170);
    expect(released.filter((line) => !isUsed(line))).toEqual([]);
  });

  test("compile against today's types", () => expect(compilerSaid).toBe(""));

  test.each(PROGRAMS)("run: %s", async (name) => expect(await faultsOf(`${name}.js`, BIN)).toBe(""));
});
