import type { Readable, Writable } from "node:stream";
import type { JsonObject } from "../base/values.js";
import { settlesWithin } from "../catalog/ceiling.js";
import { RPC_CODE } from "../catalog/relay.js";
import { formatMessage } from "../json/exact.js";
import type { Surface } from "../surface/surface.js";
import { backlogOf, holdBack } from "./back-pressure.js";
import { type ConnectionOptions, connectSurface } from "./connection.js";
import { MAX_MESSAGE_BYTES, parseMessage, readLines } from "./lines.js";
import type { Transport } from "./peer.js";

/** How long the calls already received may take once the input has closed. */
const DRAIN_MS = 10_000;
/** When serving fails, how long the host gets to send one more request, whose answer tells it why. */
const LAST_ANSWER_MS = 1000;
const SILENCE_MS = 2000;
/** Past this much unread, progress is left out. A provider cannot be made to wait, and later progress replaces it. */
const NO_PROGRESS_BYTES = 32 * 1024 * 1024;

interface StdioOptions extends Omit<ConnectionOptions, "transport" | "onFailure"> {
  input: Readable;
  output: Pick<Writable, "write" | "writableLength">;
  signal?: AbortSignal;
  drainMs?: number;
  /** Run if no host speaks soon, or before the input closes. Serving ends if it rejects. */
  onSilence?(): Promise<void>;
}

function lineTransport({ input, output, log }: StdioOptions): Transport {
  const write = (message: JsonObject): void => void output.write(`${formatMessage(message)}\n`);
  const refuse = (code: number, message: string): void => {
    log?.warn(`Skipped a line of input: ${message}`);
    write({ jsonrpc: "2.0", id: null, error: { code, message } });
  };
  const transport: Transport = {
    async start() {
      readLines(input, {
        onLine(line) {
          const message = parseMessage(line);
          if (typeof message !== "string") return transport.onmessage?.(message);
          const code = message === "not JSON" ? RPC_CODE.parseError : RPC_CODE.invalidRequest;
          refuse(code, `It is ${message}. Send one JSON-RPC 2.0 message on each line.`);
        },
        onTooLong: () => refuse(RPC_CODE.invalidRequest, `A message may take ${MAX_MESSAGE_BYTES >> 20} MiB at most.`),
      });
      holdBack(input, () => backlogOf(output));
    },
    async send(message) {
      if (message.method !== "notifications/progress" || output.writableLength <= NO_PROGRESS_BYTES) write(message);
    },
    backlog: () => backlogOf(output),
    close: async () => void input.pause(),
  };
  return transport;
}

/** Serves one host until its input closes or `signal` is aborted. Rejects if that host cannot be served. */
export async function serveStdio(surface: Surface, options: StdioOptions): Promise<void> {
  const { input, signal, log, drainMs = DRAIN_MS } = options;
  const inputClosed = new Promise<void>((resolve) => input.once("end", resolve).once("error", () => resolve()));
  const interrupted = new Promise<void>((resolve) => {
    if (signal?.aborted) resolve();
    signal?.addEventListener("abort", () => resolve());
  });
  let failure: unknown;
  let onFailure = (_error: unknown): void => {};
  const failed = new Promise<void>((resolve) => {
    onFailure = (error) => {
      failure = error;
      resolve();
    };
  });

  const transport = lineTransport(options);
  let heard = false;
  transport.onmessage = () => {
    heard = true;
  };
  const connection = await connectSurface(surface, transport, { ...options, transport: "stdio", onFailure });
  const ending = Promise.race([inputClosed, interrupted, failed]);
  await settlesWithin(SILENCE_MS, ending);
  if (!heard && !signal?.aborted) await options.onSilence?.().catch(onFailure);
  await ending;
  if (failure) await settlesWithin(LAST_ANSWER_MS, Promise.race([inputClosed, interrupted]));
  if (!(await settlesWithin(drainMs, Promise.race([connection.idle(), interrupted])))) {
    log?.warn(`The input closed ${drainMs / 1000} s ago. Requests left unanswered: ${connection.openRequests()}.`);
  }
  // Not awaited: closing the surface also stops a wrapped server that is still starting.
  void connection.close();
  // A turn in which subscriptions are ended, and one in which the calls that this cuts off are recorded.
  await new Promise(setImmediate);
  await new Promise(setImmediate);
  if (failure) throw failure;
}
