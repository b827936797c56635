import type { Llama, LlamaModel, LlamaModelOptions } from "node-llama-cpp";
import { messageOf, UserError } from "../../base/errors.js";
import { importOptional } from "../../files/optional.js";
import { chosenThreads, usableCores, watchFreeCores } from "./threads.js";

export type { SequenceEvaluateOptions, Token } from "node-llama-cpp";
export type LlamaLibrary = typeof import("node-llama-cpp");

const PACKAGE = { name: "node-llama-cpp", version: "3.21.1", neededFor: "A local model" };

export interface Runtime {
  library: LlamaLibrary;
  llama: Llama;
  /** Call it before each batch: it uses fewer threads while other programs are busy, unless the user chose a number. */
  fitThreads(): void;
}

let runtime: Promise<Runtime> | undefined;
let lastError = "";
let threadsChosen: number | undefined;
let mostThreads = 1;

async function start(): Promise<Runtime> {
  const library = await importOptional(PACKAGE, () => import("node-llama-cpp"));
  try {
    const llama = await library.getLlama({
      build: "never",
      gpu: process.env.TOOLTRIAL_GPU === "off" ? false : "auto",
      progressLogs: false,
      logLevel: library.LlamaLogLevel.error,
      logger: (_level, message) => {
        lastError ||= message.trim();
      },
    });
    const freeCores = watchFreeCores();
    const fitThreads = (): void => {
      llama.maxThreads = threadsChosen ?? Math.min(mostThreads, freeCores());
    };
    mostThreads = usableCores(llama.cpuMathCores);
    return { library, llama, fitThreads };
  } catch (cause) {
    if (!(cause instanceof library.NoBinaryFoundError)) throw cause;
    throw new UserError(
      `${PACKAGE.name} has no working binary for this machine. Install again without --omit=optional, or compile one with ` +
        '"npx --no node-llama-cpp source download" where tooltrial is installed.',
      { cause },
    );
  }
}

/**
 * The process's one llama.cpp, on a GPU where there is one. It never compiles and prints nothing.
 * A context made next needs no `threads` option: it may use all that were chosen, or else all the usable cores.
 */
export async function loadLlama(options: { threads?: number } = {}): Promise<Runtime> {
  threadsChosen = options.threads === undefined ? (threadsChosen ?? chosenThreads()) : chosenThreads(options.threads);
  runtime ??= start();
  const loaded = await runtime;
  loaded.llama.maxThreads = threadsChosen ?? mostThreads;
  return loaded;
}

/** Loads a GGUF file, or throws a `UserError` with llama.cpp's own reason. The caller disposes of the model. */
export async function loadModel(
  path: string,
  { threads, ...options }: { threads?: number } & Omit<LlamaModelOptions, "modelPath"> = {},
): Promise<LlamaModel> {
  const { llama } = await loadLlama({ threads });
  lastError = "";
  try {
    return await llama.loadModel({ modelPath: path, ...options });
  } catch (cause) {
    options.loadSignal?.throwIfAborted();
    throw new UserError(
      `cannot be loaded as a model (${lastError || messageOf(cause)}). Check that it is a whole GGUF file that fits in memory.`,
      { place: { file: path }, cause },
    );
  }
}
