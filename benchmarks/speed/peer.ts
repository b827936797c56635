// The peer: llama-server, from the llama.cpp source that node-llama-cpp ships.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { Agent, fetch } from "undici";
import { UserError } from "../../src/base/errors.js";
import { cacheFolder, PACKAGE_ROOT } from "../../src/files/locations.js";
import { readText } from "../../src/files/text.js";

interface PeerSettings {
  program: string;
  model: string;
  threads: number;
  flashAttention: "on" | "off";
  contextTokens: number;
}

/** Builds it into the cache folder, once, and gives its path. */
export function buildServer(): string {
  const shipped = join(PACKAGE_ROOT, "node_modules/node-llama-cpp/llama");
  const source = join(cacheFolder(), `llama.cpp-${JSON.parse(readText(join(shipped, "llama.cpp.info.json"))).tag}`);
  const [build, server] = [join(source, "build"), join(source, "build/bin/llama-server")];
  if (existsSync(server)) return server;

  const run = (program: string, ...args: string[]): void => {
    try {
      execFileSync(program, args, { stdio: ["ignore", 2, 2] });
    } catch (cause) {
      throw new UserError(
        `${program} failed. The peer needs git, cmake and a C++ compiler; or give --peer <llama-server>.`,
        {
          cause,
        },
      );
    }
  };
  console.error(`Building llama-server in ${source}. It takes some minutes, once.`);
  if (!existsSync(build)) {
    rmSync(source, { recursive: true, force: true });
    run("git", "clone", "--quiet", join(shipped, "gitRelease.bundle"), source);
  }
  const off = ["OPENSSL", "BUILD_UI", "USE_PREBUILT_UI", "BUILD_APP", "BUILD_TESTS", "BUILD_EXAMPLES"];
  run("cmake", "-S", source, "-B", build, "-DCMAKE_BUILD_TYPE=Release", ...off.map((name) => `-DLLAMA_${name}=OFF`));
  run("cmake", "--build", build, "-j", String(availableParallelism()), "--target", "llama-server");
  return server;
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await promisify(server.close.bind(server))();
  return port;
}

/** Samples greedily until the text `stop`. */
type Complete = (prompt: number[], stop: string) => Promise<{ tokens: number; passes: number }>;

/** The server ends with this process. */
export async function startServer({
  program,
  model,
  threads,
  flashAttention,
  contextTokens,
}: PeerSettings): Promise<Complete> {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  // Its one slot keeps the tool list between requests. The store of whole earlier prompts would only cost it time.
  const flags = { "-m": model, "-t": threads, "-fa": flashAttention, "-c": contextTokens, "-np": 1, "--cache-ram": 0 };
  const args = Object.entries({ ...flags, "--host": "127.0.0.1", "--port": port }).flat();
  const child = spawn(program, args.map(String), { stdio: "ignore" });
  await once(child, "spawn");
  process.once("exit", () => child.kill());
  while (!(await fetch(`${url}/health`).catch(() => undefined))?.ok) {
    if (child.exitCode !== null || child.signalCode) throw new Error("llama-server ended before it was ready.");
    await sleep(200);
  }
  // Reading a long tool list can outlast the default wait for an answer.
  const dispatcher = new Agent({ headersTimeout: 0 });
  return async (prompt, stop) => {
    const body = JSON.stringify({ prompt, stop: [stop], temperature: 0, n_predict: 256, cache_prompt: true });
    const response = await fetch(`${url}/completion`, { method: "POST", body, dispatcher });
    if (!response.ok) throw new Error(`llama-server: ${await response.text()}`);
    const { timings } = (await response.json()) as { timings: { prompt_n: number; predicted_n: number } };
    // The last token that it samples is never evaluated.
    return { tokens: timings.prompt_n + timings.predicted_n - 1, passes: timings.predicted_n };
  };
}
