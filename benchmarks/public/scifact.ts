// Writes SciFact's abstracts as files, and a suite in which bm25 looks for each claim's abstracts through rt_search.
// The data folder holds corpus.jsonl.gz ({ _id, title, text }) and queries.jsonl ({ _id, text, relevant }).

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { gunzipSync } from "node:zlib";
import { writeSearchSuite } from "./search-suite.js";

const [data, out] = process.argv.slice(2).map((path) => resolve(path));
if (!data || !out) {
  console.error("Usage: tsx benchmarks/public/scifact.ts <data folder> <output folder>");
  process.exit(2);
}

function records<Fields>(bytes: Buffer): (Fields & { _id: string; text: string })[] {
  const lines = bytes.toString().trim().split("\n");
  return lines.map((line) => JSON.parse(line));
}

const root = join(out, "abstracts");
mkdirSync(root, { recursive: true });
for (const { _id, title, text } of records<{ title: string }>(
  gunzipSync(readFileSync(join(data, "corpus.jsonl.gz"))),
)) {
  writeFileSync(join(root, `${_id}.txt`), `${title}\n\n${text}\n`);
}
const cases = records<{ relevant: string[] }>(readFileSync(join(data, "queries.jsonl"))).map((claim) => ({
  id: claim._id,
  prompt: claim.text,
  relevant: claim.relevant.map((id) => `${id}.txt`),
}));
writeSearchSuite(out, "scifact", cases, { root, sets: ["limit-20", "limit-5"] });
