// Whisper's process. Its binding cannot be interrupted and decodes on the main thread, so it runs apart from the server.

import { messageOf } from "../../../base/errors.js";
import { importOptional } from "../../../files/optional.js";

export interface Job {
  model: string;
  file: string;
  language: string;
  threads: number;
}

export interface Heard {
  /** Times are in milliseconds. */
  segments: { text: string; t0: number; t1: number }[];
}

export type WorkerMessage = { percent: number } | { heard: Heard } | { fault: string };

// The package ships its types as source that our compiler settings reject, so the little that is used is stated here.
interface WhisperContext {
  transcribeFile(
    file: string,
    options: { language: string; maxThreads: number; onProgress(percent: number): void },
  ): { promise: Promise<Heard> };
}

interface WhisperPackage {
  initWhisper(options: { filePath: string; useGpu: boolean; useFlashAttn: boolean }): Promise<WhisperContext>;
}

const WHISPER = { name: "@fugood/whisper.node", version: "1.1.1", neededFor: "Transcribing audio" };

let context: WhisperContext | undefined;

async function load(filePath: string): Promise<WhisperContext> {
  const whisper = await importOptional<WhisperPackage>(WHISPER, () => import(WHISPER.name));
  const useGpu = process.env.TOOLTRIAL_GPU !== "off";
  return whisper.initWhisper({ filePath, useGpu, useFlashAttn: true }).catch((error: unknown) => {
    const reason = messageOf(error);
    throw new Error(`The Whisper model ${filePath} cannot be loaded (${reason}). Check that the file is whole.`);
  });
}

function send(message: WorkerMessage): void {
  if (process.connected) process.send?.(message);
}

process.on("message", async ({ model, file, language, threads }: Job) => {
  try {
    context ??= await load(model);
    const onProgress = (percent: number): void => send({ percent });
    send({ heard: await context.transcribeFile(file, { language, maxThreads: threads, onProgress }).promise });
  } catch (error) {
    send({ fault: messageOf(error) });
  }
});

// An ordinary exit would wait for the transcription to end.
process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
