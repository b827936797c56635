import { existsSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../../../base/errors.js";
import { APP_VERSION } from "../../../files/locations.js";
import { ENCODING_REMEDY } from "../../../files/text.js";
import { type JsonObject, Refusal } from "../../../provider.js";
import { formatFrontmatter, isFence, parseFrontmatter, textOf } from "../bundle/document.js";
import { MAX_FILE_BYTES, readFileText } from "../bundle/files.js";
import { ID_RULE, parseId } from "../bundle/ids.js";
import { CONCEPT_ID, type OkfTool, okfTool } from "./define.js";

const REQUIRED_KEYS = ["type", "title", "description"];

function checkId(conceptId: string): string {
  const id = parseId(conceptId);
  if (!id) throw new Refusal(`${JSON.stringify(conceptId)} is not a concept id. ${ID_RULE}`);
  if (/(^|\/)(index|log)\.md(\/|$)/i.test(`${id}.md`)) {
    throw new Refusal(`"${id}" is reserved: index.md and log.md are not concepts. Choose another id.`);
  }
  return id;
}

function checkFrontmatter(yaml: string): JsonObject {
  if (yaml.split("\n").some(isFence)) throw new Refusal('Leave the "---" lines out of frontmatterYaml.');
  let data: JsonObject;
  try {
    data = parseFrontmatter(yaml);
  } catch (cause) {
    throw new Refusal(messageOf(cause), { cause });
  }
  const missing = REQUIRED_KEYS.filter((key) => !textOf(data[key]));
  if (missing.length > 0) throw new Refusal(`The frontmatter needs text for: ${missing.join(", ")}.`);
  return data;
}

/** The caller's YAML is written as it came, comments and all, unless a key cannot be added to its end. */
function withGenerated(yaml: string, data: JsonObject): string {
  if (Object.hasOwn(data, "generated")) return yaml;
  const generated = { by: `tooltrial/${APP_VERSION}`, at: new Date().toISOString().replace(/\.\d+Z$/, "Z") };
  const stamp = `generated:\n  by: ${generated.by}\n  at: ${generated.at}\n`;
  try {
    if (isDeepStrictEqual(parseFrontmatter(yaml + stamp), { ...data, generated })) return yaml + stamp;
  } catch {
    // It is indented, or is one `{ ... }` mapping.
  }
  return `${formatFrontmatter(yaml)}\n${stamp}`;
}

function asLines(text: string): string {
  const lines = text.replace(/\r\n?/g, "\n");
  return lines === "" || lines.endsWith("\n") ? lines : `${lines}\n`;
}

export const writeConcept: OkfTool = okfTool<{ conceptId: string; frontmatterYaml: string; body: string }>(
  {
    name: "okf_write_concept",
    title: "Write a concept",
    description:
      "Create a concept, or replace the whole file of an existing one. Nothing is merged, so read the concept " +
      "first and send back all of it.",
    required: {
      conceptId: CONCEPT_ID,
      frontmatterYaml: { type: "string", description: "YAML without --- lines. Needs type, title and description." },
      body: { type: "string", description: "The Markdown below the frontmatter. May be empty." },
    },
    writes: { destructiveHint: true, idempotentHint: true },
  },
  async ({ conceptId, frontmatterYaml, body }, store, { signal }) => {
    const id = checkId(conceptId);
    const given = asLines(frontmatterYaml.replace(/^\ufeff/, ""));
    const yaml = withGenerated(given, checkFrontmatter(given));
    // Again, so that nothing is written that a read would leave out.
    checkFrontmatter(yaml);
    const text = `---\n${yaml}---\n\n${asLines(body)}`;
    const bytes = Buffer.byteLength(text);
    if (bytes > MAX_FILE_BYTES) throw new Refusal(`A concept holds at most ${MAX_FILE_BYTES >> 20} MiB. Split it.`);
    return store.change(signal, async (writer) => {
      const file = await writer.resolve(`${id}.md`);
      if (readFileText(file).lossy) {
        throw new Refusal(
          `${id}.md is not valid UTF-8, so a rewrite would lose what cannot be read. ${ENCODING_REMEDY}`,
        );
      }
      const state = existsSync(file) ? "updated" : "new";
      await writer.write(`${id}.md`, text);
      return `Written ${id} (${state}, ${bytes} bytes). Call okf_regenerate_indexes to bring the indexes up to date.`;
    });
  },
);
