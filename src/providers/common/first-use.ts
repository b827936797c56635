import type { DownloadProgress, ModelOptions } from "../../models/options.js";

/**
 * A model that is fetched when a call first needs it, and again after a failure. The download belongs to no one call:
 * it goes on when a host gives up waiting.
 */
export class FirstUse<Model> {
  readonly #closing = new AbortController();
  #opening: Promise<Model> | undefined;
  #download: DownloadProgress | undefined;

  constructor(private readonly open: (options: ModelOptions) => Promise<Model>) {}

  /** What the download is doing, while there is one. */
  get status(): string | undefined {
    const { label, doneBytes = 0, totalBytes } = this.#download ?? {};
    return totalBytes ? `${label}: ${Math.floor((100 * doneBytes) / totalBytes)}%` : label;
  }

  get(): Promise<Model> {
    this.#closing.signal.throwIfAborted();
    const onDownload = (progress: DownloadProgress): void => {
      this.#download = progress;
    };
    this.#opening ??= this.open({ signal: this.#closing.signal, onDownload })
      .catch((error: unknown) => {
        this.#opening = undefined;
        throw error;
      })
      .finally(() => {
        this.#download = undefined;
      });
    return this.#opening;
  }

  /** Stops a download, and gives the model if it was opened. */
  async stop(): Promise<Model | undefined> {
    this.#closing.abort();
    return this.#opening?.catch(() => undefined);
  }
}
