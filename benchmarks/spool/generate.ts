import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { textResult } from "../../src/catalog/results.js";
import { SURFACE_SUFFIX } from "../../src/spool/record.js";
import { createFormatter } from "../../src/spool/spool.js";
import { createRandom } from "../../src/stats/random.js";

const FIRST_START = Date.parse("2026-03-01T01:00:00Z");
const TOOLS = ["read", "grep", "glob", "list", "search"];

/** Writes made-up runs of two sets that do not differ, and gives their size in bytes. */
export function generateSpool(folder: string, runs: number, callsEach: number): number {
  const random = createRandom("spool");
  const format = createFormatter();
  let bytes = 0;
  for (let run = 0; run < runs; run++) {
    const start = FIRST_START + run * 61_000;
    const [day = "", clock = ""] = new Date(start).toISOString().slice(0, 19).replaceAll(":", "-").split("T");
    const stem = join(folder, day, `tooltrial-${clock}-${run + 1}`);
    mkdirSync(dirname(stem), { recursive: true });
    const snapshot = { descriptionSet: random.int(2) ? "a" : "b", tools: TOOLS.map((name) => ({ name })) };
    writeFileSync(stem + SURFACE_SUFFIX, JSON.stringify(snapshot));
    for (let done = 0; done < callsEach; done += 1000) {
      const lines = Array.from({ length: Math.min(1000, callsEach - done) }, (_, index) => {
        const refused = random.next() < 0.05;
        const line = format({
          at: start + (done + index) * 10,
          serverMs: Math.exp(random.normal()),
          tool: TOOLS[random.int(TOOLS.length)] ?? "",
          arguments: { query: `question ${index}` },
          caller: { transport: "stdio", clientName: "host", clientVersion: "1" },
          outcome: refused ? "refused" : "answered",
          error: refused ? "No." : "",
          result: textResult("x".repeat(random.int(400))),
          scope: "/project",
        });
        return `${line.replace(/"pid":\d+/, `"pid":${run + 1}`)}\n`;
      }).join("");
      writeFileSync(`${stem}.jsonl`, lines, { flag: "a" });
      bytes += lines.length;
    }
  }
  return bytes;
}
