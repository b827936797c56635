import { existsSync } from "node:fs";
import { messageOf } from "../../../base/errors.js";
import { decodeStrictly, ENCODING_REMEDY } from "../../../files/text.js";
import { Refusal } from "../../../provider.js";
import { MAX_FILE_BYTES, readBytes } from "../bundle/files.js";
import { insertEntry } from "../bundle/log.js";
import { dayOf } from "../bundle/timestamps.js";
import { type OkfTool, okfTool } from "./define.js";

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
