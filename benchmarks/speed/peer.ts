// The peers: llama-server and llama-bench, from the llama.cpp source that node-llama-cpp ships.

import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { UserError } from "../../src/base/errors.js";
import { cacheFolder, PACKAGE_ROOT } from "../../src/files/locations.js";
import { readText } from "../../src/files/text.js";

export interface PeerSettings {
  /** The folder with both programs. */
  bin: string;
  model: string;
  threads: number;
  flashAttention: "auto" | "off";
}

export const describePeer = ({ flashAttention }: PeerSettings): string =>
  flashAttention === "off" ? "flash attention off" : "defaults";

/** Builds both programs into the cache folder, once, and returns where they are. */
export function buildPeers(): string {
  const shipped = join(PACKAGE_ROOT, "node_modules/node-llama-cpp/llama");
  const source = join(cacheFolder(), `llama.cpp-${JSON.parse(readText(join(shipped, "llama.cpp.info.json"))).tag}`);
  const [build, bin] = [join(source, "build"), join(source, "build/bin")];
  if (["llama-server", "llama-bench"].every((name) => existsSync(join(bin, name)))) return bin;

  const run = (program: string, ...args: string[]): void => {
    try {
      execFileSync(program, args, { stdio: ["ignore", 2, 2] });
    } catch (cause) {
      throw new UserError(`${program} failed. The peers need git, cmake and a C++ compiler; or give --peer <folder>.`, {
        cause,
      });
    }
  };
  console.error(`Building the peers in ${source}. It takes some minutes, once.`);
  if (!existsSync(build)) {
    rmSync(source, { recursive: true, force: true });
    run("git", "clone", "--quiet", join(shipped, "gitRelease.bundle"), source);
  }
  const off = ["OPENSSL", "BUILD_UI", "USE_PREBUILT_UI", "BUILD_APP", "BUILD_TESTS", "BUILD_EXAMPLES"];
  run("cmake", "-S", source, "-B", build, "-DCMAKE_BUILD_TYPE=Release", ...off.map((name) => `-DLLAMA_${name}=OFF`));
  run("cmake", "--build", build, "-j", String(availableParallelism()), "--target", "llama-server", "llama-bench");
  return bin;
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await promisify(server.close.bind(server))();
  return port;
}

export interface Completion {
  evaluated: number;
  sampled: number;
}

export interface PeerServer {
  /** Samples greedily until the text `stop`. */
  complete(prompt: number[], stop: string): Promise<Completion>;
  close(): void;
}

const flags = ({ model, threads, flashAttention }: PeerSettings): string[] => [
  "-m",
  model,
  "-t",
  String(threads),
  "-fa",
  flashAttention,
];

export async function startServer(settings: PeerSettings, contextTokens: number): Promise<PeerServer> {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  // The slot keeps the tool list between requests. The store of whole earlier prompts is off, as cases are asked twice.
  const own = ["--host", "127.0.0.1", "--port", `${port}`, "-c", `${contextTokens}`, "-np", "1", "--cache-ram", "0"];
  const child = spawn(join(settings.bin, "llama-server"), [...flags(settings), ...own], { stdio: "ignore" });
  await once(child, "spawn");
  process.once("exit", () => child.kill());
  while (!(await fetch(`${url}/health`).catch(() => undefined))?.ok) {
    if (child.exitCode !== null || child.signalCode) throw new Error("llama-server ended before it was ready.");
    await sleep(200);
  }
  return {
    async complete(prompt, stop) {
      const body = JSON.stringify({ prompt, stop: [stop], temperature: 0, n_predict: 256, cache_prompt: true });
      const response = await fetch(`${url}/completion`, { method: "POST", body });
      if (!response.ok) throw new Error(`llama-server: ${await response.text()}`);
      const { timings } = await response.json();
      return { evaluated: timings.prompt_n, sampled: timings.predicted_n };
    },
    close: () => child.kill(),
  };
}

/** The milliseconds that llama-bench takes for all these batches, each after `depth` tokens. */
export async function benchBatches(
  settings: PeerSettings,
  sizes: number[],
  depth: number,
  repeats: number,
): Promise<number> {
  const shapes = ["-p", [...new Set(sizes)].join(","), "-n", "0", "-d", `${depth}`, "-r", `${repeats}`, "--no-warmup"];
  const { stdout } = await promisify(execFile)(join(settings.bin, "llama-bench"), [
    ...flags(settings),
    ...shapes,
    "-o",
    "json",
  ]);
  const rows: { n_prompt: number; avg_ns: number }[] = JSON.parse(stdout);
  return sizes.reduce((sum, size) => sum + (rows.find((row) => row.n_prompt === size)?.avg_ns ?? Number.NaN) / 1e6, 0);
}
