import type { BenchProgress } from "../bench/run-jobs.js";
import { plainText } from "../files/terminal.js";
import type { DownloadProgress } from "../models/options.js";

const REDRAW_MS = 100;
/** A log, unlike a terminal, keeps every line. */
const LOG_LINE_MS = 10_000;
/** Work that ends sooner than this needs no progress in a log. */
const FIRST_LOG_LINE_MS = 5000;

export interface ProgressLine {
  download(progress: DownloadProgress): void;
  trials(progress: BenchProgress): void;
  reading(file: string, rows: number): void;
  step(topic: string, detail: string): void;
  clear(): void;
}

function duration(seconds: number): string {
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

function megabytes(bytes: number): number {
  return Math.round(bytes / 1e6);
}

/** One line that a terminal redraws in place, and that a log gets now and then. With no news, it counts the seconds of `job`. */
export function progressLine(stream: NodeJS.WriteStream, job: string): ProgressLine {
  const redraws = stream.isTTY && process.env.TERM !== "dumb";
  let due = performance.now() + (redraws ? 0 : FIRST_LOG_LINE_MS);
  let lastTopic: string | undefined;

  const started = performance.now();
  const waiting = setInterval(
    () => draw(job, duration((performance.now() - started) / 1000), false),
    redraws ? 1000 : LOG_LINE_MS,
  ).unref();

  function show(topic: string, detail: string, { urgent = false } = {}): void {
    clearInterval(waiting);
    draw(topic, detail, urgent);
  }

  function draw(topic: string, detail: string, urgent: boolean): void {
    const now = performance.now();
    if (now < due && !(urgent && topic !== lastTopic)) return;
    [due, lastTopic] = [now + (redraws ? REDRAW_MS : LOG_LINE_MS), topic];
    const line = plainText(`${topic}: ${detail}`);
    stream.write(redraws ? `\r\x1b[2K${line.slice(0, (stream.columns || 80) - 1)}` : `${line}\n`);
  }

  return {
    download({ label, doneBytes, totalBytes }) {
      const whole = totalBytes
        ? ` of ${megabytes(totalBytes)} MB (${Math.floor((100 * doneBytes) / totalBytes)}%)`
        : " MB";
      show(label, `${megabytes(doneBytes)}${whole}`, { urgent: (totalBytes ?? 0) > 1e7 });
    },
    trials({ model, done, total, secondsLeft, control, unit = "trials" }) {
      const left = secondsLeft ? `, about ${duration(secondsLeft)} left` : "";
      show(control ? `${model}, with descriptions swapped` : model, `${done} of ${total} ${unit} so far${left}`);
    },
    reading: (file, rows) => show(file, `${rows} rows read`),
    step: (topic, detail) => show(topic, detail),
    clear() {
      clearInterval(waiting);
      if (redraws && lastTopic !== undefined) stream.write("\r\x1b[2K");
    },
  };
}

/** For work that cannot tell how far it has come. */
export function withProgress<Result>(stream: NodeJS.WriteStream, job: string, work: Promise<Result>): Promise<Result> {
  return work.finally(progressLine(stream, job).clear);
}
