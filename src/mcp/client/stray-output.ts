import type { JsonObject } from "../../base/values.js";
import { RPC_CODE } from "../../catalog/relay.js";
import { endOfValue } from "../../json/exact.js";
import { parseMessage } from "../lines.js";
import { QUESTIONS } from "../versions.js";

/** Each try may read the whole line, so their number is bounded. */
const FAILED_TRIES = 32;
const ANSWERS_KEPT = 16;
const SERVER_NEWS = /^notifications\/(?!initialized|cancelled|roots\/)/;

const ENVELOPE_MEMBER = String.raw`(?:"jsonrpc"\s*:\s*"2\.0"|"id"\s*:\s*\d+)`;
/** An answer up to its body, and from its end, in each order that its members can have. */
const ANSWER_HEAD = new RegExp(String.raw`^\s*\{\s*(?:${ENVELOPE_MEMBER}\s*,\s*){0,2}"(?:result|error)"\s*:`);
const ANSWER_TAIL = new RegExp(String.raw`(?:,\s*${ENVELOPE_MEMBER}\s*){0,2}\}\s*$`);
const TAIL_CHARS = 100;

/** The failure that stands for an answer which is not valid JSON, whose request would otherwise wait for ever. */
function failureFor(line: string): JsonObject | undefined {
  const [head, tail] = [ANSWER_HEAD.exec(line), ANSWER_TAIL.exec(line.slice(-TAIL_CHARS))];
  const envelope = head && tail ? head[0] + tail[0] : "";
  const id = /"id"\s*:\s*(\d+)/.exec(envelope)?.[1];
  if (!id || !envelope.includes('"jsonrpc"')) return undefined;
  const message =
    "The server's answer is not valid JSON, as when it holds NaN or Infinity. The request may have taken effect.";
  return { jsonrpc: "2.0", id: Number(id), error: { code: RPC_CODE.internalError, message } };
}

/** Finds a server's messages on a line that it also printed other text on, as after a `print` with no line end. */
export class OutputSifter {
  /** A server that logs what it receives repeats our answers, which must not pass for its own. */
  #answers: JsonObject[] = [];

  noteSent(message: JsonObject): void {
    if (message.method === undefined) this.#answers = [...this.#answers.slice(1 - ANSWERS_KEPT), message];
  }

  sift(line: string): { messages: JsonObject[]; stray: string } {
    const messages: JsonObject[] = [];
    const opening = /\{\s*"/g;
    let [stray, taken, failures] = ["", 0, 0];
    for (let found = opening.exec(line); found && failures < FAILED_TRIES; found = opening.exec(line)) {
      const end = endOfValue(line, found.index);
      const message = end < 0 ? "not JSON" : parseMessage(line.slice(found.index, end));
      // What lies inside a whole value is quoted, not sent.
      if (message !== "not JSON") opening.lastIndex = end;
      if (typeof message === "string" || !this.#isServers(message)) {
        failures++;
        continue;
      }
      messages.push(message);
      stray += line.slice(taken, found.index);
      taken = end;
    }
    const failure = messages.length === 0 && failureFor(line);
    return { messages: failure ? [failure] : messages, stray: stray + line.slice(taken) };
  }

  #isServers({ id, method, result, error }: JsonObject): boolean {
    if (typeof method === "string") return QUESTIONS.has(method) || SERVER_NEWS.test(method);
    const body = JSON.stringify(result ?? error);
    return !this.#answers.some((ours) => ours.id === id && JSON.stringify(ours.result ?? ours.error) === body);
  }
}
