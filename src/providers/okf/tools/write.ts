// The tools that change a bundle.

import { existsSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { isRefusal, messageOf } from "../../../base/errors.js";
import { APP_VERSION } from "../../../files/locations.js";
import { decodeStrictly, ENCODING_REMEDY } from "../../../files/text.js";
import { type JsonObject, Refusal } from "../../../provider.js";
import { unreadableNotes } from "../../common/tools.js";
import { unreadableFiles } from "../bundle/bundle.js";
import { formatFrontmatter, isFence, parseFrontmatter, textOf } from "../bundle/document.js";
import { MAX_FILE_BYTES, readBytes, readFileText } from "../bundle/files.js";
import { ID_RULE, parseId } from "../bundle/ids.js";
import { planIndexes } from "../bundle/indexes.js";
import { insertEntry } from "../bundle/log.js";
import { dayOf } from "../bundle/timestamps.js";
import { bullets, CONCEPT_ID, type OkfTool, okfTool, paragraphs } from "./define.js";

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

/** Adds the key `generated`. The caller's YAML is reformatted only if a key cannot simply be appended to it. */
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
    // Checked again with "generated" added, so that no file is written that could not be read back.
    checkFrontmatter(yaml);
    const text = `---\n${yaml}---\n\n${asLines(body)}`;
    const bytes = Buffer.byteLength(text);
    if (bytes > MAX_FILE_BYTES) throw new Refusal(`A concept holds at most ${MAX_FILE_BYTES >> 20} MiB. Split it.`);
    return store.change(signal, async (writer) => {
      const file = await writer.resolve(`${id}.md`);
      if (readFileText(file).lossy) {
        const reason = `${id}.md is not valid UTF-8, so a rewrite would lose what cannot be read.`;
        throw new Refusal(`${reason} ${ENCODING_REMEDY}`);
      }
      const state = existsSync(file) ? "updated" : "new";
      await writer.write(`${id}.md`, text);
      return `Written ${id} (${state}, ${bytes} bytes). Call okf_regenerate_indexes to bring the indexes up to date.`;
    });
  },
);

/** A line break would let one call forge further entries or days. */
function checkLine(name: string, value: string): string {
  const line = value.trim();
  if (line === "" || /[\r\n]/.test(line)) throw new Refusal(`${name} must be one line of text, and not blank.`);
  return line;
}

/** With its BOM and line ends, which the write keeps. */
function readLog(file: string): string {
  try {
    const bytes = existsSync(file) ? readBytes(file) : Buffer.alloc(0);
    const text = decodeStrictly(bytes, "utf-8");
    if (typeof text === "string") return text;
    throw new Error(`line ${text.line} is not UTF-8, so the file was left as it is. ${ENCODING_REMEDY}`);
  } catch (cause) {
    throw new Error(`log.md: ${messageOf(cause)}`, { cause });
  }
}

export const appendLog: OkfTool = okfTool<{ kind: string; text: string }>(
  {
    name: "okf_append_log",
    title: "Add a log entry",
    description: "Add one entry to the bundle's change log, under today's date.",
    required: {
      kind: { type: "string", description: "One word for the change, such as Update, Creation or Deprecation." },
      text: { type: "string", description: "What changed, on one line." },
    },
    writes: { destructiveHint: false, idempotentHint: false },
  },
  async ({ kind, text }, store, { signal }) => {
    const entry = { kind: checkLine("kind", kind), text: checkLine("text", text) };
    return store.change(signal, async (writer) => {
      const today = dayOf(Date.now());
      const log = insertEntry(readLog(await writer.resolve("log.md")), today, entry);
      if (Buffer.byteLength(log) > MAX_FILE_BYTES) {
        throw new Refusal(`log.md would pass the limit of ${MAX_FILE_BYTES >> 20} MiB. Move its old days elsewhere.`);
      }
      await writer.write("log.md", log);
      return `Appended a "${entry.kind}" entry to log.md under ${today}.`;
    });
  },
);

export const regenerateIndexes: OkfTool = okfTool(
  {
    name: "okf_regenerate_indexes",
    title: "Regenerate the indexes",
    description:
      "Rewrite the index.md of every folder in the bundle from its concepts' titles and descriptions. " +
      "Text written by hand in those files is replaced.",
    writes: { destructiveHint: true, idempotentHint: true },
  },
  (_args, store, { signal }) =>
    store.change(signal, async (writer) => {
      const bundle = await writer.load();
      const [plan, unreadable] = [planIndexes(bundle), unreadableFiles(bundle)];
      if (unreadable.length && [...plan].some(([path, text]) => unreadable.includes(path) || text.includes("\ufffd"))) {
        throw new Refusal(`No index was written, since text would be lost. ${unreadableNotes(unreadable).join()}`);
      }
      const written: string[] = [];
      const skipped: string[] = [];
      for (const [path, text] of plan) {
        try {
          await writer.write(path, text);
          written.push(path);
        } catch (cause) {
          if (!isRefusal(cause))
            throw new Error(`${path}: ${messageOf(cause)} (${written.length} index file(s) were written before it).`);
          skipped.push(`> Skipped ${path}: it is a symbolic link.`);
        }
      }
      const summary = `Regenerated ${written.length} index file(s):\n${bullets(written)}`;
      return paragraphs(written.length > 0 ? summary : "No index file was written.", ...skipped);
    }),
);
