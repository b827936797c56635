import { readFileSync } from "node:fs";
import { join } from "node:path";
import { folder } from "../support/folder.js";

const TOPICS = ["weather", "invoice", "calendar"];
export const read = (...path) => readFileSync(join(...path), "utf8");

export function project({ cases = 30, keys = "" } = {}) {
  const tools = TOPICS.map((topic, index) => ({
    name: `t${index}`,
    description: `Looks up the ${topic}.`,
    inputSchema: { type: "object", properties: { day: { type: "integer" } }, required: ["day"] },
  }));
  const rows = Array.from({ length: cases }, (_, index) => `${TOPICS[index % 3]} of day ${index},t${index % 3}`);
  return folder({
    "tools.json": JSON.stringify({ tools }),
    ...Object.fromEntries(tools.map(({ name }) => [`descriptions/vague/${name}.md`, "Looks things up."])),
    "cases.csv": ["prompt,expected", ...rows].join("\n"),
    "s.yaml": `name: demo\nsurface: tools.json\nsets: [original, vague]\nmodels: [bm25]\ncases: cases.csv\n${keys}`,
  });
}
