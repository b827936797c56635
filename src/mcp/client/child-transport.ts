import { statSync } from "node:fs";
import { codeOf, messageOf } from "../../base/errors.js";
import { maskSecrets } from "../../base/secrets.js";
import type { Backlog } from "../../catalog/relay.js";
import { formatMessage } from "../../json/exact.js";
import { holdBack } from "../back-pressure.js";
import { MAX_MESSAGE_BYTES, parseMessage, readLines } from "../lines.js";
import { type ProcessTree, startProcessTree } from "./process-tree.js";
import { OutputSifter } from "./stray-output.js";
import { type CommandTarget, type ServerTransport, TurnedAway } from "./target.js";

const TAIL_CHARS = 2000;
/** After the child exits, how long its last output is awaited. A grandchild may hold the pipes open for ever. */
const LAST_OUTPUT_MS = 300;

export interface OutputListeners {
  onStderr?(line: string): void;
  /** Text on standard output that is no protocol message. It is skipped. */
  onStrayOutput?(line: string): void;
}

function whyNotStarted(error: unknown, { command, cwd }: CommandTarget): string {
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) return `cannot start in ${cwd}, which is no folder`;
  const subject = `cannot start, because the command "${command}"`;
  if (codeOf(error) === "EACCES")
    return `${subject} may not be run. Make it executable, or put its interpreter before it`;
  if (codeOf(error) !== "ENOENT") return `${subject} failed (${messageOf(error)})`;
  return /\s/.test(command)
    ? `${subject} was not found. Give the program and each of its arguments as separate words`
    : `${subject} was not found. Install it, or give its full path: a host's PATH is often shorter than a shell's`;
}

/** The child's output is not read while the host has a `backlog`. */
export function childTransport(target: CommandTarget, listeners: OutputListeners, backlog?: Backlog): ServerTransport {
  let tree: ProcessTree | undefined;
  let ending: string | undefined;
  const sifter = new OutputSifter();
  const tails = { "standard error": "", "standard output (not protocol)": "" };
  const keep = (stream: keyof typeof tails, text: string): void => {
    // More than is shown, so that a secret at the edge is still known by its beginning.
    tails[stream] = (tails[stream] + text).slice(-4 * TAIL_CHARS);
  };
  const end = (how: string): void => {
    if (ending) return;
    ending = how;
    transport.onclose?.();
  };

  const watch = ({ child }: ProcessTree): void => {
    child.on("error", (error) => end(whyNotStarted(error, target)));
    child.once("exit", (code, signal) => {
      const how = signal ? `was ended by ${signal}` : `exited with code ${code}`;
      const timer = setTimeout(() => setImmediate(end, how), LAST_OUTPUT_MS);
      child.once("close", () => {
        clearTimeout(timer);
        end(how);
      });
    });
    child.stdin.on("error", () => {});
    child.stderr.on("data", (chunk: Buffer) => keep("standard error", chunk.toString()));
    readLines(child.stderr, { onLine: (line) => listeners.onStderr?.(line), onTooLong() {} }, 64 * 1024);
    readLines(child.stdout, {
      onLine(line) {
        const message = parseMessage(line);
        if (typeof message !== "string") return transport.onmessage?.(message);
        const { messages, stray } = sifter.sift(line);
        if (stray.trim()) {
          keep("standard output (not protocol)", `${stray}\n`);
          listeners.onStrayOutput?.(maskSecrets(stray, TAIL_CHARS));
        }
        for (const each of messages) transport.onmessage?.(each);
      },
      onTooLong: () => end(`sent a message of more than ${MAX_MESSAGE_BYTES >> 20} MiB`),
    });
    // What it wrote before it exited is read whatever the host does.
    holdBack(child.stdout, () => (child.exitCode === null && !child.signalCode ? backlog?.() : undefined));
    // Usually the exit follows at once, and says more.
    child.stdout.once("end", () => setTimeout(end, 5 * LAST_OUTPUT_MS, "closed its standard output").unref());
  };

  const transport: ServerTransport = {
    kind: "stdio",
    get ending() {
      return ending;
    },
    lastWords: () =>
      Object.entries(tails)
        .filter(([, text]) => text.trim())
        .map(([stream, text]) => {
          const shown = maskSecrets(text).slice(-TAIL_CHARS).trimEnd();
          return `\nThe end of its ${stream}:\n${shown.replaceAll("\r", "").replace(/^/gm, "  ")}`;
        })
        .join(""),
    async start() {
      try {
        tree = startProcessTree(target);
        watch(tree);
      } catch (error) {
        end(whyNotStarted(error, target));
      }
    },
    async send(message) {
      if (tree && tree.child.stdin.writableLength > MAX_MESSAGE_BYTES)
        throw new TurnedAway(`has left ${MAX_MESSAGE_BYTES >> 20} MiB of its input unread, so no more was sent`);
      tree?.child.stdin.write(`${formatMessage(message)}\n`);
      sifter.noteSent(message);
    },
    async close() {
      end("was stopped");
      await tree?.stop();
    },
  };
  return transport;
}
