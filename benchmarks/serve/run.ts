// npm run bench:serve -- [start-up] [sources] [throughput] [soak] [full-disk] [--rounds n]
import { availableParallelism, cpus } from "node:os";
import { parseArgs } from "node:util";
import { fullDisk, soak } from "./endurance.js";
import { startUp, startUpBySource, throughput } from "./side-by-side.js";

const PARTS: Record<string, (rounds?: number) => Promise<string>> = {
  "start-up": startUp,
  sources: startUpBySource,
  throughput,
  soak,
  "full-disk": fullDisk,
};

const { values, positionals } = parseArgs({ allowPositionals: true, options: { rounds: { type: "string" } } });
console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}\n`);
for (const name of positionals.length > 0 ? positionals : Object.keys(PARTS)) {
  const part = PARTS[name];
  if (!part) throw new Error(`There is no part "${name}". Parts: ${Object.keys(PARTS).join(", ")}.`);
  console.log(await part(values.rounds ? Number(values.rounds) : undefined));
}
