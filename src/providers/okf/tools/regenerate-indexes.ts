import { isRefusal, messageOf } from "../../../base/errors.js";
import { Refusal } from "../../../provider.js";
import { unreadableNotes } from "../../../text/unreadable.js";
import { unreadableFiles } from "../bundle/bundle.js";
import { planIndexes } from "../bundle/indexes.js";
import { type OkfTool, okfTool } from "./define.js";
import { bullets, paragraphs } from "./format.js";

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
