export interface DownloadProgress {
  /** What is going on, such as "Downloading model.safetensors". */
  label: string;
  doneBytes: number;
  totalBytes?: number;
}

export interface ModelOptions {
  /** The folder that a relative `.gguf` path starts at. By default the current one. */
  baseDir?: string;
  /** The server of an `openai:` model. By default `OPENAI_BASE_URL`. */
  baseUrl?: string;
  /** Requests at once, and the time allowed for each, for an `openai:` model. */
  concurrency?: number;
  requestTimeoutMs?: number;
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
