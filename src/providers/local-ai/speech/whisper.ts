import { type ChildProcess, fork } from "node:child_process";
import { on } from "node:events";
import type { Heard, Job, WorkerMessage } from "./worker.js";

// The prebuilt Linux x64 binary uses no AVX instructions, which is why Q8_0 is advised and `hf:` models are converted to it.

/** Runs one job at a time in a process that keeps the model loaded. Cancelling a job ends the process. */
export class Whisper {
  #child: ChildProcess | undefined;

  async hear(job: Job, signal: AbortSignal, onPercent: (percent: number) => void): Promise<Heard> {
    signal.throwIfAborted();
    const child = this.#child ?? this.#start();
    try {
      const messages = on(child, "message", { signal, close: ["exit"] }) as AsyncIterable<[WorkerMessage]>;
      child.send(job);
      for await (const [message] of messages) {
        if ("heard" in message) return message.heard;
        if ("fault" in message) throw new Error(message.fault);
        onPercent(message.percent);
      }
      const how = child.signalCode ?? `exit code ${child.exitCode}`;
      throw new Error(`Whisper stopped (${how}). Check that its model file is whole and fits in memory.`);
    } catch (error) {
      this.close();
      throw signal.aborted ? signal.reason : error;
    }
  }

  close(): void {
    this.#child?.kill("SIGKILL");
    this.#child = undefined;
  }

  #start(): ChildProcess {
    // whisper.cpp prints as it works, and the server's output is the protocol.
    const child = fork(new URL("./worker.js", import.meta.url), {
      stdio: ["ignore", "ignore", "ignore", "ipc"],
      execArgv: [],
    });
    const forget = (): void => {
      if (this.#child === child) this.#child = undefined;
    };
    this.#child = child.on("exit", forget).on("error", forget);
    return child;
  }
}
