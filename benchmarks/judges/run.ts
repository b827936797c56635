// How good is a judge? Tries each on public data, and prints the figures of docs/measurements.md.
// Tokens and seconds cover every wording of a suite and the loading of models, but not the swap, which takes the
// wording with the most text. `bfcl` is every fourth `multiple` case, `bfcl-none` every second `irrelevance` case, and
// `azure-slice` is in shortlists of 8. Results are kept in reports/judges/, so a stopped run resumes: delete that
// folder after a change to a judge. For another judge: --model blend:medium --without small --only 'mongodb,azure*'

import { existsSync } from "node:fs";
import { cpus } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { messageOf, UserError } from "../../src/base/errors.js";
import { writeAtomic } from "../../src/files/atomic.js";
import { parseJson, sha256 } from "../../src/files/json.js";
import { readText } from "../../src/files/text.js";
import { VIEWS } from "../../src/judges/judge.js";
import { nameMatcher, splitList } from "../../src/surface/filter.js";
import { type Measurement, measure } from "./measure.js";
import { readStudies, SOURCES } from "./studies.js";
import { type Results, renderTables } from "./tables.js";

const JUDGES = ["bm25", "search", "small", "blend"];
const USAGE = `Usage: npm run bench:judges -- <data folder> [options]
  --model <judge>    A judge to try beside ${JUDGES.join(", ")}. May be repeated
  --without <judge>  One of those to leave out. May be repeated
  --only <suites>    Names or globs, such as mongodb,azure*
  --view <view>      What every judge is shown, in place of its own default
  --no-swap          Leave out the run with swapped descriptions
  --base-url <url>   The server of an openai: judge
  --out <folder>     Where results are kept, so that a stopped run resumes: reports/judges

${SOURCES}`;

async function main(): Promise<void> {
  const list = { type: "string", multiple: true, default: [] as string[] } as const;
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      model: list,
      without: list,
      only: list,
      view: { type: "string" },
      "no-swap": { type: "boolean" },
      "base-url": { type: "string" },
      out: { type: "string" },
    },
  });
  // npm runs a script in the package's folder.
  const here = process.env.INIT_CWD ?? ".";
  if (positionals.length !== 1) throw new UserError(USAGE);
  const all = readStudies(resolve(here, positionals[0] as string));
  const only = splitList(values.only);
  const names = all.map(({ name }) => name);
  const idleName = only.find((pattern) => !names.some(nameMatcher([pattern])));
  if (idleName) throw new UserError(`--only takes some of ${names.join(", ")}, not "${idleName}".`);
  const chosen = only.length ? all.filter(({ name }) => nameMatcher(only)(name)) : all;
  const studies = values["no-swap"] ? chosen.map((study) => ({ ...study, swaps: false })) : chosen;
  const judges = new Set([...JUDGES, ...splitList(values.model)]);
  for (const judge of splitList(values.without)) {
    if (!judges.delete(judge)) throw new UserError(`--without takes one of ${JUDGES.join(", ")}, not "${judge}".`);
  }
  const view = VIEWS.find((each) => each === values.view);
  if (values.view && !view) throw new UserError(`--view takes one of ${VIEWS.join(", ")}, not "${values.view}".`);
  const out = resolve(here, values.out ?? "reports/judges");
  const options = { baseUrl: values["base-url"], baseDir: here };
  console.error(`${SOURCES}\n\nResults are kept in ${out}. Delete it to measure afresh.`);

  const results: Results = new Map([...judges].map((judge) => [judge, new Map()]));
  for (const study of studies) {
    for (const [judge, own] of results) {
      const server = judge.includes("openai:") ? (options.baseUrl ?? process.env.OPENAI_BASE_URL) : "";
      const file = join(
        out,
        `${study.name}-${sha256(JSON.stringify([judge + server + (view ?? ""), study])).slice(0, 12)}.json`,
      );
      const kept = existsSync(file);
      console.error(`${study.name}: ${judge}${kept ? ", as kept" : ""}`);
      try {
        if (!kept) await writeAtomic(file, JSON.stringify({ judge, ...(await measure(judge, study, options, view)) }));
        own.set(study.name, parseJson(readText(file), file) as Measurement);
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        console.error(`  Not measured. ${error.message}`);
      }
    }
  }
  console.log(`${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.version}\n`);
  console.log(renderTables(studies, results));
  const idle = [...results].find(([, own]) => own.size === 0);
  if (idle) throw new UserError(`${idle[0]} was measured on nothing. The reasons are above.`);
}

await main().catch((error) => {
  console.error(messageOf(error));
  process.exitCode = 2;
});
