// Writes the files that are made from our tools' definitions: `tsx scripts/generate.ts <file>`.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../src/files/locations.js";
import { GENERATED } from "./generated.js";

for (const file of process.argv.slice(2)) {
  const generate = GENERATED[file];
  if (!generate) throw new Error(`${file} is not generated. These are: ${Object.keys(GENERATED).join(", ")}`);
  writeFileSync(join(PACKAGE_ROOT, file), await generate());
}
