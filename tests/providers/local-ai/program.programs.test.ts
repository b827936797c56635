import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it, vi } from "vitest";
import { DEFAULT_EMBEDDING_MODEL } from "../../../src/models/embeddings/embedder.js";
import { resolveModel, resolveWhisperModel } from "../../../src/models/store/resolve.js";
import { folder } from "../../support/folder.js";
import { connectHost, isRunning, program } from "../../support/host.js";
import { speak, toMp3 } from "../../support/speech.js";
import { spooledRecords } from "../../support/spool.js";

const WHISPER = "hf:openai/whisper-tiny";
const PATIENT = { timeout: 600_000 };
const SOON = { timeout: 60_000 };
/** Where the system allows it, the server has no network at all. */
const OFFLINE = spawnSync("unshare", ["-rn", "true"]).status === 0 ? ["unshare", "-rn"] : [];
const SETTINGS = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => /^(TOOLTRIAL_|XDG_CACHE)/.test(name)),
);

const root = folder({
  "docs/policies/refunds.md": "# Refunds\n\nCustomers may return a product within 45 days of delivery.",
  "docs/team/office.txt": "The office cat is called Biscuit.",
  "docs/team/leave.txt": "Staff get 28 days of paid holiday a year.",
  "words.mp3": "This is not audio.",
});

async function serve(flags, env = {}) {
  const host = await connectHost([...OFFLINE, ...program("--provider", "local-ai", ...flags)], {
    cwd: root,
    env: { ...SETTINGS, ...env },
  });
  const call = async (name, args, options = {}) => {
    const params = { name, arguments: args, _meta: { progressToken: name } };
    const { content, isError } = await host.request("tools/call", params, { ...PATIENT, ...options });
    return `${isError ? "ERROR " : ""}${content[0].text}`;
  };
  return { ...host, call, progress: () => host.heard("notifications/progress").map(({ message }) => message) };
}

describe("with real models", { timeout: 600_000 }, () => {
  let whisperFile: string;
  beforeAll(async () => {
    await resolveModel("tiny");
    await resolveModel(DEFAULT_EMBEDDING_MODEL);
    whisperFile = await resolveWhisperModel(WHISPER);
    speak(join(root, "long.wav"), 10);
    toMp3(join(root, "long.wav"), join(root, "long.mp3"));
    speak(join(root, "short.wav"), 0);
  });

  it("ask answers, queues, says when it was cut, stops when cancelled, and records its tokens", async () => {
    const spool = folder();
    const host = await serve(["--model", "tiny", "--spool", spool]);
    const story = "Write a very long story about a dragon.";
    const [paris, cut] = await Promise.all([
      host.call("ask", { prompt: "What is the capital of France?" }),
      host.call("ask", { prompt: story, max_tokens: 5 }),
    ]);
    expect(paris).toMatch(/^[^[]*Paris[^[]*$/);
    expect(cut).toMatch(/\[Cut after 5 tokens. Raise max_tokens/);
    expect(await host.call("ask", { prompt: "word ".repeat(9000) })).toMatch(
      /^ERROR The prompt has 90\d\d tokens.*Shorten it/,
    );
    expect(await host.call("ask", { prompt: " " })).toMatch(/^ERROR "prompt" is blank/);

    const stop = new AbortController();
    const cancelled = host.call("ask", { prompt: story, max_tokens: 8000 }, { signal: stop.signal });
    const heardBefore = host.progress().length;
    await vi.waitFor(() => expect(host.progress().slice(heardBefore).join()).toMatch(/Writing: \d+ tokens/), SOON);
    stop.abort();
    await expect(cancelled).rejects.toThrow();
    expect(await host.call("ask", { prompt: "What is the capital of France?" })).toBe(paris);
    await host.client.close();
    expect(spooledRecords(spool)[0].tokens.value).toBeGreaterThan(30);
  });

  it("rag_query cites the right file, finds by meaning, and follows an edit", async () => {
    const host = await serve(["--model", "tiny", "--rag-dir", "docs"]);
    const query = (question, top_k = 2) => host.call("rag_query", { question, top_k, max_tokens: 30 });
    await vi.waitFor(
      async () =>
        expect(await query("kitten", -5)).toMatch(/Sources:\n\[1\] team\/office.txt#1 \(lines 1-1, score [\d.]+\)\n$/),
      SOON,
    );
    expect(await query("What is the name of the cat?")).toMatch(/Biscuit.* \[1\].*Sources:\n\[1\] team\/office.txt#1/s);
    writeFileSync(join(root, "docs/team/office.txt"), "The office cat is called Pepper.");
    expect(await query("What is the name of the cat?")).toContain("Pepper");
  });

  it("transcribe hears both ends of an MP3 that is longer than Whisper's 30-second window", async () => {
    expect(readFileSync(join(root, "long.wav")).length / 44_100).toBeGreaterThan(33);
    const host = await serve(["--whisper-model", WHISPER]);
    expect(await host.call("transcribe", { path: "long.mp3" })).toMatch(
      /^good morning.*for listening.*good ?night\W*$/i,
    );
    expect(host.progress().join()).toMatch(/Transcribed \d+ of 3\d seconds/);
  });

  it("transcribe ends Whisper's work when cancelled, and leaves no audio behind", async () => {
    const TMPDIR = folder();
    const host = await serve(["--whisper-model", whisperFile], { TMPDIR });
    const worker = () => vi.waitFor(() => Number(execFileSync("pgrep", ["-P", String(host.pid)])), SOON);
    const stop = new AbortController();
    const cancelled = host.call("transcribe", { path: "long.wav" }, { signal: stop.signal });
    const first = await worker();
    stop.abort();
    await expect(cancelled).rejects.toThrow();
    await vi.waitFor(() => expect([isRunning(first), readdirSync(TMPDIR)]).toEqual([false, []]), SOON);

    expect(await host.call("transcribe", { path: "short.wav", language: "English" })).toMatch(/good morning/i);
    const second = await worker();
    process.kill(host.pid, "SIGKILL");
    await vi.waitFor(() => expect(isRunning(second)).toBe(false), SOON);
  });

  it("transcribe says what is wrong with a path, a file, a language or its model", async () => {
    const outside = join(folder({ "private.wav": readFileSync(join(root, "short.wav")) }), "private.wav");
    symlinkSync(outside, join(root, "link.wav"));
    const broken = join(folder({ "half.bin": readFileSync(whisperFile).subarray(0, 5_000_000) }), "half.bin");
    const host = await serve(["--whisper-model", broken]);
    const heard = (path, language = "en") => host.call("transcribe", { path, language });
    expect(await heard("gone.wav")).toMatch(/^ERROR There is no file "gone.wav"/);
    for (const path of [outside, "link.wav", "../private.wav"])
      expect(await heard(path)).toMatch(/^ERROR .* inside the root/);
    expect(await heard("docs")).toMatch(/^ERROR "docs" is not a file/);
    expect(await heard("words.mp3")).toMatch(/^ERROR .*not a WAV or MP3.*ffmpeg/);
    expect(await heard("short.wav", "xx")).toMatch(/^ERROR Whisper has no language/);
    expect(await heard("short.wav")).toMatch(/^ERROR .*file is whole/);
  });
});
