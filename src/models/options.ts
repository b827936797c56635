import type { JsonObject } from "../base/values.js";
import type { RequestBudget } from "./spending.js";

export interface DownloadProgress {
  /** What is going on, such as "Downloading model.safetensors". */
  label: string;
  doneBytes: number;
  totalBytes?: number;
}

export interface ModelOptions {
  /** The folder that a relative `.gguf` path starts at. By default the current one. */
  baseDir?: string;
  /** The server of an `openai:` or `anthropic:` model. By default `OPENAI_BASE_URL` or `ANTHROPIC_BASE_URL`. */
  baseUrl?: string;
  /**
   * Give it when `baseUrl` may be a stranger's. The API key then goes there only on loopback, to the key's own
   * service, or to one of these hosts.
   */
  keyHosts?: string[];
  /** Added to each request to such a server, in place of ours of the same name. A null takes ours away. */
  requestFields?: JsonObject;
  /** Requests at once, and the time allowed for each, for an agent. */
  concurrency?: number;
  requestTimeoutMs?: number;
  budget?: RequestBudget;
  /** True when no model will be asked, so that a server need not be up. */
  dryRun?: boolean;
  /** By default `TOOLTRIAL_THREADS`, or else as many as there are cores. */
  threads?: number;
  signal?: AbortSignal;
  onDownload?(progress: DownloadProgress): void;
}

/** A GGUF file on this machine. */
export interface ModelFile {
  path: string;
  sha256: string;
}

/** What fetching a file takes. `requestTimeoutMs` is how long a connection may stay silent. */
export type TransferOptions = Pick<ModelOptions, "signal" | "onDownload" | "requestTimeoutMs">;
