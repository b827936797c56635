import { availableParallelism, cpus } from "node:os";
import { parseArgs } from "node:util";

/** Runs the parts that the command line names, or all of them, and prints what each gives. */
export async function runParts(parts: Record<string, (rounds?: number) => string | Promise<string>>): Promise<void> {
  const { values, positionals } = parseArgs({ allowPositionals: true, options: { rounds: { type: "string" } } });
  console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}\n`);
  for (const name of positionals.length > 0 ? positionals : Object.keys(parts)) {
    const part = parts[name];
    if (!part) throw new Error(`There is no part "${name}". Parts: ${Object.keys(parts).join(", ")}.`);
    console.log(await part(values.rounds ? Number(values.rounds) : undefined));
  }
}
