// What an API's failure means: that the run must stop, that one request was wrong, or that another try may work.

import { UserError } from "../../base/errors.js";
import { isObject, objectAt } from "../../base/values.js";
import { parseObject } from "../../files/json.js";
import { isPassingStatus, PassingFault, retryAfterMs } from "../http.js";
import type { Server } from "./server.js";

const OUT_OF_FUNDS_CODE = /(spend|usage)_limit_(reached|exceeded)|insufficient_quota|credit_balance|billing_/;
const OUT_OF_FUNDS = /credit balance is too low|reached your [\w ]*API usage limits|spending cap|credits are depleted/i;
export const FUNDS_REMEDY = "Add credit or raise the account's spend limit, then run again.";
const WRONG_WORKSPACE = /anthropic-workspace-id|^Workspace \S+ not found/;
/** No wait helps, though llama-server reports it as its own failure, and OpenAI as a rate limit. */
const TOO_LARGE = /too large to process|^request too large/i;

export interface HttpAnswer {
  status: number;
  headers: Headers;
  text: string;
}

/** What a server says of a failure. */
interface Complaint {
  /** Its own words. */
  reason: string;
  /** The part of the request at fault, where it names one apart from its words. */
  param?: string;
  code?: unknown;
  waitMs?: number;
  /** True when a quota for the whole day is spent. Gemini still names a wait of some seconds. */
  isDaily?: boolean;
}

/** The server understood a request and will not answer it. */
export class RejectedRequest extends Error {
  override name = "RejectedRequest";
  readonly status: number;
  readonly reason: string;
  readonly param?: string;

  constructor(address: string, status: number, { reason, param }: Complaint) {
    super(`${address} rejected the request (HTTP ${status}: ${reason})`);
    this.status = status;
    this.reason = reason;
    this.param = param;
  }
}

export class RateLimit extends PassingFault {}

function complaintIn(text: string, { key }: Server): Complaint {
  const withoutKey = (said: string): string => (key ? said.replaceAll(key, "[key]") : said);
  const tidy = (said: unknown): string =>
    withoutKey(typeof said === "string" ? said : JSON.stringify(said))
      .replace(/\s+/g, " ")
      .trim()
      .slice(0, 400);
  // Gemini puts its error in a list.
  const { error, message, detail } = parseObject(text.trim().replace(/^\[(.*)\]$/s, "$1")) ?? {};
  if (!isObject(error)) return { reason: tidy(error ?? message ?? detail ?? text) };
  // OpenRouter says only "Provider returned error", and keeps the provider's words apart.
  const { raw } = objectAt(error, "metadata");
  const details = JSON.stringify(error.details ?? []);
  const [, seconds, fraction] = /"retryDelay":"(\d+(\.\d+)?)s"/.exec(details) ?? [];
  return {
    reason: tidy(raw ? `${error.message}: ${tidy(raw)}` : (error.message ?? error)),
    param: error.param ? tidy(error.param) : undefined,
    code: objectAt(error, "details").error_code ?? error.code ?? error.type,
    // Gemini rounds its wait down to whole seconds.
    waitMs: seconds ? (Number(seconds) + (fraction ? 0 : 1)) * 1000 : undefined,
    isDaily: /"quotaId":"[^"]*PerDay/.test(details),
  };
}

/** Gateways report their upstream's failure with a status of 200, and its own status as the code. */
function statusOf({ status }: HttpAnswer, { code }: Complaint): number {
  if (status >= 300) return status;
  return code === "rate_limit_exceeded" ? 429 : typeof code === "number" && code >= 400 ? code : status;
}

/** `guessMs` is the wait after a rate limit that names none. */
export function faultOf(answer: HttpAnswer, server: Server, guessMs: number | undefined): Error {
  const { address, key, keyVariable } = server;
  const complaint = complaintIn(answer.text, server);
  const [status, { reason, code }] = [statusOf(answer, complaint), complaint];
  if (status < 300) return new PassingFault(`${parseObject(answer.text) ? "" : "not JSON: "}${reason}`);
  if (status < 400) return new UserError(`${address} has moved (HTTP ${status}). Give --base-url its new address.`);
  // Servers answer a wrong key by quoting parts of it, so their words are left out.
  if (status === 401)
    return new UserError(`${address} wants ${key ? "another" : "a"} key (HTTP 401). Set ${keyVariable}.`);
  const said = `HTTP ${status}: ${reason}`;
  const stop = (remedy: string): Error => new UserError(`${address} will take no more requests (${said}). ${remedy}`);
  if (status === 402 || OUT_OF_FUNDS_CODE.test(String(code)) || OUT_OF_FUNDS.test(reason)) return stop(FUNDS_REMEDY);
  if (complaint.isDaily) return stop("The day's quota is spent. Run again tomorrow, or raise it.");
  if (WRONG_WORKSPACE.test(reason)) {
    const remedy =
      "Set ANTHROPIC_WORKSPACE_ID to the id of a workspace that the key may use, as in wrkspc_01Ab. Only anthropic:<model> sends it.";
    return new UserError(`${address} wants a workspace (${said}). ${remedy}`);
  }
  if (!isPassingStatus(status) || TOO_LARGE.test(reason)) return new RejectedRequest(address, status, complaint);
  const waitMs = retryAfterMs(answer.headers) ?? complaint.waitMs;
  return status === 429 ? new RateLimit(said, waitMs ?? guessMs) : new PassingFault(said, waitMs);
}
