import type { Readable, Writable } from "node:stream";
import type { Backlog } from "../catalog/relay.js";

/** How much a host may leave unread before we stop reading what would add to it. */
const BACKLOG_BYTES = 4 * 1024 * 1024;

export function backlogOf(output: Pick<Writable, "write" | "writableLength">): Promise<unknown> | undefined {
  // An empty write is done when all before it are, or when the stream breaks.
  return output.writableLength > BACKLOG_BYTES ? new Promise((done) => output.write("", done)) : undefined;
}

/** Pauses `input` for as long as there is a backlog, so that its writer waits too. */
export function holdBack(input: Readable, backlog: Backlog): void {
  input.on("data", () => {
    const cleared = backlog();
    if (!cleared) return;
    input.pause();
    void cleared.then(() => input.resume());
  });
}
