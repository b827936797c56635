// Recall@10 of rag_query's retrieval on SciFact: by words, by vectors, and fused.
// Usage: npx tsx benchmarks/local-ai/scifact.ts <folder with corpus.jsonl.gz and queries.jsonl> [abstracts]
// A line of the corpus has _id, title and text, and a line of the queries has text and relevant.

import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { compareText } from "../../src/base/values.js";
import { sha256 } from "../../src/files/json.js";
import { openEmbedder } from "../../src/models/embeddings/open.js";
import { Library } from "../../src/providers/local-ai/rag/library.js";
import { describeSample, mean } from "../../src/stats/sample.js";
import { criticalT } from "../../src/stats/student.js";

interface Abstract {
  _id: string;
  title: string;
  text: string;
}

interface Claim {
  text: string;
  relevant: string[];
}

function parseLines<Row>(bytes: Buffer): Row[] {
  return bytes
    .toString()
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

const [data, size = "1000"] = process.argv.slice(2);
if (!data) throw new Error("Give the folder that holds corpus.jsonl.gz and queries.jsonl.");
const claims = parseLines<Claim>(readFileSync(join(data, "queries.jsonl")));
const cited = new Set(claims.flatMap((claim) => claim.relevant));
// Every cited abstract, then the others in an order that their ids fix.
const abstracts = parseLines<Abstract>(gunzipSync(readFileSync(join(data, "corpus.jsonl.gz"))))
  .map((abstract) => ({ ...abstract, key: cited.has(abstract._id) ? "" : sha256(abstract._id) }))
  .sort((a, b) => compareText(a.key, b.key))
  .slice(0, Math.max(Number(size), cited.size));

const folder = realpathSync(mkdtempSync(join(tmpdir(), "scifact-")));
for (const { _id, title, text } of abstracts) writeFileSync(join(folder, `${_id}.txt`), `${title}\n${text}`);
const library = new Library(folder);
await library.refresh(new AbortController().signal);
rmSync(folder, { recursive: true });

const embedder = await openEmbedder();
const { passages } = library;
const vectors = await embedder.embed(passages.map(({ text }) => text));
for (const [at, passage] of passages.entries()) passage.vector = vectors[at];

const recalls = { words: [] as number[], vectors: [] as number[], fused: [] as number[] };
for (const { text, relevant } of claims) {
  const vector = await embedder.embedQuery(text);
  const recall = (query: Parameters<Library["search"]>[0]): number => {
    const files = [...new Set(library.search(query).map(({ path }) => path))].slice(0, 10);
    return relevant.filter((id) => files.includes(`${id}.txt`)).length / relevant.length;
  };
  recalls.words.push(recall({ text }));
  recalls.vectors.push(recall({ vector }));
  recalls.fused.push(recall({ text, vector }));
}
await embedder.close();

console.log(`${abstracts.length} abstracts, ${passages.length} passages, ${claims.length} claims`);
for (const [method, values] of Object.entries(recalls)) console.log(`${method.padEnd(8)} ${mean(values).toFixed(3)}`);
const gain = describeSample(recalls.fused.map((value, at) => value - (recalls.words[at] as number)));
const margin = criticalT(gain.count - 1, 0.05) * Math.sqrt(gain.variance / gain.count);
const [delta, low, high] = [gain.mean, gain.mean - margin, gain.mean + margin].map((value) => value.toFixed(3));
console.log(`fused - words: ${delta} (95% interval ${low} to ${high})`);
