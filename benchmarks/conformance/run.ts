// npm run conformance: the official suite's server scenarios for each revision, against each source of tools. The suite
// needs Node 22. It prints the scenarios that did not pass, with the first check that failed in each.
import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { ourCommand, withFolder, withServer } from "../serve/servers.js";

const SUITE = "@modelcontextprotocol/conformance@0.2.0-alpha.12";
/** Extensions, which the fixtures do not have. */
const NOT_TRIED = /^(tasks|sep-2640)-/;

const here = (file: string): string => fileURLToPath(new URL(file, import.meta.url));
const wrapped = (...flags: string[]): string[] => ["--", process.execPath, here("server.mjs"), ...flags];
const SOURCES: Record<string, string[]> = {
  "a provider": ["--provider", here("provider.mjs")],
  "a server of both eras": wrapped(),
  "an older server": wrapped("--old"),
  "a server of 2026-07-28": wrapped("--new"),
};

interface Check {
  id: string;
  status: string;
  errorMessage?: string;
}

async function failuresOf(selection: string[], url: string, out: string): Promise<[string, Check[]][]> {
  const args = ["-y", SUITE, "server", "--url", url, ...selection, "--output-dir", out];
  // It exits with 1 whenever a scenario fails.
  const said = await new Promise((done) => execFile("npx", args, (_error, _stdout, stderr) => done(stderr)));
  const folders = readdirSync(out).sort();
  if (folders.length === 0) throw new Error(`The suite did not run:\n${said}`);
  return folders.flatMap((folder): [string, Check[]][] => {
    const scenario = folder.replace(/^server-|-\d{4}-\d\d-\d\dT.*$/g, "");
    const checks: Check[] = JSON.parse(readFileSync(join(out, folder, "checks.json"), "utf8"));
    return NOT_TRIED.test(scenario) ? [] : [[scenario, checks.filter(({ status }) => status === "FAILURE")]];
  });
}

const runOn = (source: string[], selection: string[]): Promise<[string, Check[]][]> =>
  withFolder((spool) =>
    withServer(ourCommand("http", spool, source), ({ url = "" }) =>
      withFolder((out) => failuresOf(selection, url, out)),
    ),
  );

for (const revision of ["2025-11-25", "2026-07-28"]) {
  for (const [name, source] of Object.entries(SOURCES)) {
    const results = await runOn(source, ["--requirements", revision]);
    const failed = results.filter(([, checks]) => checks.length > 0);
    console.log(`${revision}, ${name}: ${results.length - failed.length} of ${results.length} pass`);
    for (const [scenario, checks] of failed) {
      // The suite leaves questions unanswered, after which a shared older server's later ones are refused.
      const alone = source.includes("--old")
        ? await runOn(source, ["--scenario", scenario, "--spec-version", revision])
        : [];
      const reason = alone[0]?.[1].length === 0 ? "passes by itself" : checks[0]?.errorMessage;
      console.log(`  ${scenario} (${checks.length}): ${reason?.replace(/\s+/g, " ").slice(0, 140)}`);
    }
  }
}
