import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, it } from "vitest";
import { sweepScratch } from "../../src/files/scratch.js";
import { folder } from "../support/folder.js";
import { REPO, tooltrial } from "../support/program.js";
import { SHOP } from "../support/shop.js";

/** A process that stops in the middle of each kind of write: a file's, a run's folder's, and a temporary folder's. */
const WRITER = `
  import { mkdirSync } from "node:fs";
  import { writeAtomic } from "${pathToFileURL(join(REPO, "dist/files/atomic.js"))}";
  import { replaceFiles } from "${pathToFileURL(join(REPO, "dist/files/folder.js"))}";
  import { makeTemporaryFolder } from "${pathToFileURL(join(REPO, "dist/files/scratch.js"))}";
  const stuck = (write) => new Promise((begun) => write((async function* () { begun(); await new Promise(() => {}); })()));
  await stuck((content) => writeAtomic("old.md", content));
  await stuck((content) => replaceFiles(process.argv[1], new Map([["trials.csv", content]])));
  mkdirSync(process.argv[1] + "/.tooltrial.lock");
  await makeTemporaryFolder();
  console.log("writing");
  setInterval(() => {}, 1000);`;

it("the next run removes what a killed one left, and nothing of a live one's", async () => {
  const cwd = folder({
    ...SHOP,
    "suite.yaml": `${SHOP["suite.yaml"]}name: s`,
    "old.md": Buffer.from("caf\xe9", "latin1"),
    "tmp/.keep": "",
  });
  const start = async (run) => {
    const env = { ...process.env, TMPDIR: join(cwd, "tmp") };
    const child = spawn(process.execPath, ["--input-type=module", "-e", WRITER, `reports/s/${run}`], { cwd, env });
    await once(child.stdout, "data");
    return child;
  };
  const owners = () =>
    readdirSync(cwd, { recursive: true, encoding: "utf8" }).flatMap(
      (path) => /-(\d+)-[\da-f]{12}(\.tmp)?$/.exec(path)?.[1] ?? [],
    );
  const [live, killed] = await Promise.all([start("live"), start("killed")]);
  try {
    killed.kill("SIGKILL");
    await once(killed, "exit");
    expect(new Set(owners())).toEqual(new Set([`${live.pid}`, `${killed.pid}`]));
    const ofLive = owners().filter((pid) => pid === `${live.pid}`);
    expect((await tooltrial(["bench"], { cwd })).code).toBe(0);
    expect((await tooltrial(["recode", "--from", "cp1252", "old.md"], { cwd })).code).toBe(0);
    sweepScratch(join(cwd, "tmp"));
    expect([owners(), existsSync(join(cwd, "reports/s/killed"))]).toEqual([ofLive, false]);
  } finally {
    live.kill("SIGKILL");
  }
});

it("keeps another machine's scratch for a week, and users' hidden files for good", () => {
  const [fresh, old] = [".tooltrial-00000000-99999999-0123456789ab", ".tooltrial-00000000-1-0123456789ab"];
  const own = [".a.0123456789ab.tmp", ".tooltrial-notes"];
  const root = folder(Object.fromEntries([fresh, old, ...own].map((name) => [name, ""])));
  for (const name of [old, ...own]) utimesSync(join(root, name), 0, 0);
  sweepScratch(root);
  expect(readdirSync(root).sort()).toEqual([fresh, ...own].sort());
});
