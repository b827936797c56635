import { UserError } from "../base/errors.js";
import { rememberSecretSettings } from "../base/secrets.js";
import { type ComponentHealth, type Logger, silentLogger } from "../catalog/provider.js";
import type { Correlation } from "../surface/call-event.js";
import { formatSnapshot, takeSnapshot } from "../surface/snapshot.js";
import type { Surface } from "../surface/surface.js";
import { type LineCounts, openDailyFiles } from "./daily-files.js";
import { createFormatter, type RecordOptions } from "./format.js";
import { SURFACE_SUFFIX } from "./record.js";

export interface SpoolOptions extends RecordOptions {
  folder: string;
  log?: Logger;
}

export interface Spool {
  counts(): LineCounts;
  health(): ComponentHealth;
  /** Stops recording. */
  close(): Promise<void>;
}

/** Reads `--correlation <leg[/phase]>`. */
export function parseCorrelation(text: string): Correlation {
  const [leg = "", ...phase] = text.split("/");
  if (!leg.trim()) throw new UserError(`--correlation takes a leg or leg/phase, as in "nightly/warm-up".`);
  return { leg: leg.trim(), phase: phase.join("/").trim() || undefined };
}

/**
 * Records each of the surface's calls as `telemetry/v0`. The file is made at once, so a run with no call counts too.
 * A folder that cannot be written is logged and shows in health; it fails nothing.
 */
export function openSpool(surface: Surface, options: SpoolOptions): Spool {
  const { folder, log = silentLogger } = options;
  const files = openDailyFiles({
    folder,
    extension: ".jsonl",
    companion: { suffix: SURFACE_SUFFIX, content: () => formatSnapshot(takeSnapshot(surface)) },
    onFailure: (reason) => log.error(`The spool ${reason}. Calls go unrecorded until it can.`),
  });
  rememberSecretSettings(process.env);
  const format = createFormatter(options);
  // A listener runs before the answer leaves, so every answered call is on record.
  const stopListening = surface.onCall((event) => files.append(event.at, format(event)));
  let isClosed = false;
  const close = async (): Promise<void> => {
    const { written, dropped } = files.counts();
    if (dropped > 0 && !isClosed) log.warn(`The spool dropped ${dropped} of ${written + dropped} calls.`);
    isClosed = true;
    stopListening();
  };
  return { counts: files.counts, health: files.health, close };
}
