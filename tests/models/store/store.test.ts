import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterEach, describe, expect, it, vi } from "vitest";
import { sha256 } from "../../../src/files/json.js";
import { downloadFile } from "../../../src/models/store/download.js";
import { resolveModel, resolveWhisperModel } from "../../../src/models/store/resolve.js";
import { folder } from "../../support/folder.js";
import { sendFile, standInHub } from "../../support/hub.js";
import { REPO } from "../../support/program.js";
import { standIn } from "../../support/stand-in.js";

afterEach(() => vi.unstubAllEnvs());

const gguf = (label) => Buffer.from(`GGUF${Array.from({ length: 20_000 }, (_, at) => label + at).join()}`);
const MODEL = gguf("model");
const HALF = 100_000;
const oneModel = () => standInHub({ "m-Q8_0.gguf": MODEL });
const partsIn = (path) => (existsSync(path) ? readdirSync(path).filter((name) => name.endsWith(".part")) : []);
const sendHalf = (_request, response, bytes) =>
  response.writeHead(200, { "content-length": bytes.length }).write(bytes.subarray(0, HALF));
const sendDamaged = (request, response, bytes) =>
  sendFile(request, response, Buffer.from(bytes).fill(0, 150_000, 150_010));
const RESOLVE = [
  "--input-type=module",
  "-e",
  `const { resolveModel } = await import("${pathToFileURL(join(REPO, "dist/models/store/resolve.js"))}");
   console.log((await resolveModel("hf:acme/m")).sha256);`,
];

describe("a model on the hub", () => {
  it("is fetched once, with progress, and then needs neither the hub nor a second reading", async () => {
    const hub = await oneModel();
    const progress = [];
    const file = await resolveModel("hf:acme/m", { onDownload: (update) => progress.push(update) });
    expect(file.sha256).toBe(sha256(MODEL));
    expect(readFileSync(file.path).equals(MODEL)).toBe(true);
    expect(progress).toContainEqual({
      label: "Downloading m-Q8_0.gguf",
      doneBytes: MODEL.length,
      totalBytes: MODEL.length,
    });

    hub.stop();
    const onDownload = vi.fn();
    expect(await resolveModel("hf:acme/m", { onDownload })).toEqual(file);
    expect(onDownload).not.toHaveBeenCalled();
  });

  it("is chosen by quantisation or file name, with all its parts", async () => {
    const names = [
      "m-BF16",
      "m-F16",
      "m-IQ4_K_M",
      "m.q4_k_m",
      "m-Q8_0",
      "mmproj-Q8_0",
      "Q6_K/m-Q6_K-00001-of-00002",
      "Q6_K/m-Q6_K-00002-of-00002",
    ];
    const hub = await standInHub(Object.fromEntries(names.map((name) => [`${name}.gguf`, `GGUF ${name}`])));
    const chosen = async (reference) => readFileSync((await resolveModel(reference)).path, "utf8").slice(5);
    expect(await chosen("hf:acme/m")).toBe("m-Q8_0");
    expect(await chosen("hf:acme/m:f16")).toBe("m-F16");
    expect(await chosen("hf:acme/m:Q4_K_M")).toBe("m.q4_k_m");
    expect(await chosen("https://huggingface.co/acme/m/blob/main/m-BF16.gguf")).toBe("m-BF16");
    expect(await chosen("hf:acme/m:Q6_K")).toBe("Q6_K/m-Q6_K-00001-of-00002");
    expect(existsSync(join(hub.cache, "models/acme--m/Q6_K--m-Q6_K-00002-of-00002.gguf"))).toBe(true);
    await expect(resolveModel("hf:acme/m:Q2_K")).rejects.toThrow(/has no "Q2_K".*m-F16.gguf/);
  });

  it("goes on where a broken connection stopped", async () => {
    const hub = await oneModel();
    let open: { destroy(): void };
    hub.faults.push((request, response, bytes) => {
      open = response;
      sendHalf(request, response, bytes);
    });
    const onDownload = ({ doneBytes }) => doneBytes === HALF && open.destroy();
    expect((await resolveModel("hf:acme/m", { onDownload })).sha256).toBe(sha256(MODEL));
    expect(hub.downloads().map(({ headers }) => headers.range)).toEqual([undefined, `bytes=${HALF}-`]);
  });

  it("outlasts a busy hub, a short answer, and one that ignores ranges", async () => {
    const hub = await oneModel();
    hub.faults.push(
      (_request, response) => response.writeHead(429, { "retry-after": "0" }).end(),
      (_request, response, bytes) => response.end(bytes.subarray(0, HALF)),
      (_request, response, bytes) => response.end(bytes),
    );
    expect(readFileSync((await resolveModel("hf:acme/m")).path).equals(MODEL)).toBe(true);
    expect(hub.downloads()).toHaveLength(3);
  });

  it("is thrown away when it does not match its hash", async () => {
    const hub = await oneModel();
    hub.faults.push(sendDamaged, sendDamaged);
    await expect(resolveModel("hf:acme/m")).rejects.toThrow(/does not match its SHA-256/);
    expect(readdirSync(join(hub.cache, "models/acme--m"))).toEqual([]);
    hub.faults.push(sendDamaged);
    expect((await resolveModel("hf:acme/m")).sha256).toBe(sha256(MODEL));
  });

  it("is fetched again when the stored copy has been damaged", async () => {
    await oneModel();
    const { path } = await resolveModel("hf:acme/m");
    writeFileSync(path, MODEL.subarray(0, HALF));
    expect(readFileSync((await resolveModel("hf:acme/m")).path).equals(MODEL)).toBe(true);
  });

  it("survives kill -9 in mid-download", async () => {
    const hub = await oneModel();
    hub.faults.push(sendHalf);
    const stored = join(hub.cache, "models/acme--m");
    const child = spawn(process.execPath, RESOLVE);
    await vi.waitFor(() => expect(statSync(join(stored, partsIn(stored)[0])).size).toBe(HALF), { timeout: 60_000 });
    child.kill("SIGKILL");
    await once(child, "exit");
    expect(existsSync(join(stored, "m-Q8_0.gguf"))).toBe(false);
    // As if the time had passed after which a dead process's locks are taken over.
    for (const lock of [`${stored}.lock`, join(stored, "m-Q8_0.gguf.lock")]) utimesSync(lock, 0, 0);
    expect((await resolveModel("hf:acme/m")).sha256).toBe(sha256(MODEL));
    expect(hub.downloads().at(-1).headers.range).toBe(`bytes=${HALF}-`);
  });

  it("is fetched once by two processes that want it together", async () => {
    const hub = await oneModel();
    let release: () => void;
    hub.faults.push((...asked: [unknown, unknown, unknown]) => {
      release = () => sendFile(...asked);
    });
    const other = promisify(execFile)(process.execPath, RESOLVE);
    await vi.waitFor(() => expect(release).toBeDefined(), { timeout: 60_000 });
    const labels = new Set();
    const onDownload = ({ label }) => labels.size === 0 && labels.add(label) && release();
    expect((await resolveModel("hf:acme/m", { onDownload })).sha256).toBe((await other).stdout.trim());
    expect([...labels]).toEqual(["Waiting for another download of acme/m"]);
    expect(hub.downloads()).toHaveLength(1);
  });

  it("sends HF_TOKEN to the hub, and not on to the hub's file store", async () => {
    const hub = await oneModel();
    vi.stubEnv("HF_TOKEN", "hf_made_up");
    const store = await standIn((request, response) => sendFile(request, response, MODEL));
    hub.faults.push((_request, response) => response.writeHead(302, { location: `${store.url}/blob` }).end());
    await resolveModel("hf:acme/m");
    expect(hub.requests.map(({ headers }) => headers.authorization)).toEqual([
      "Bearer hf_made_up",
      "Bearer hf_made_up",
    ]);
    expect(store.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });

  it("says what to do when it is gated, and suggests small when standard cannot be had", async () => {
    const hub = await oneModel();
    hub.faults.push((_request, response) => response.writeHead(401).end());
    await expect(resolveModel("hf:acme/m")).rejects.toThrow(/HTTP 401.*HF_TOKEN/);
    hub.faults.push((_request, response) => response.writeHead(429, { "retry-after": "3600" }).end());
    await expect(resolveModel("standard")).rejects.toThrow(/Qwen3-1.7B-GGUF.*wait 3600 s.*--model small/s);
  });

  it("says what to do when the cache cannot be written", async () => {
    await oneModel();
    vi.stubEnv("TOOLTRIAL_CACHE", join(folder({ file: "" }), "file"));
    await expect(resolveModel("hf:acme/m")).rejects.toThrow(/Cannot write to the cache.*TOOLTRIAL_CACHE/);
  });

  it("may be a Whisper file, named in its repository", async () => {
    await standInHub({ "ggml-base.bin": "lmgg…", "other.bin": "nonsense" });
    expect(basename(await resolveWhisperModel("hf:acme/whisper:ggml-base.bin"))).toBe("ggml-base.bin");
    await expect(resolveWhisperModel("hf:acme/whisper:other.bin")).rejects.toThrow(/not a Whisper ggml file/);
    await expect(resolveWhisperModel("hf:acme/whisper:gone.bin")).rejects.toThrow(/has no file "gone.bin"/);
  });
});

describe("a model file", () => {
  it("is read once, and again when it changes, even under the same size and date", async () => {
    vi.stubEnv("TOOLTRIAL_CACHE", folder());
    const baseDir = folder({ "my model.gguf": "GGUF one" });
    const path = join(baseDir, "my model.gguf");
    utimesSync(path, 1, 1);
    const onDownload = vi.fn();
    for (const _ of [1, 2])
      expect(await resolveModel("my model.gguf", { baseDir, onDownload })).toEqual({
        path,
        sha256: sha256("GGUF one"),
      });
    expect(onDownload).toHaveBeenCalledTimes(1);
    writeFileSync(path, "GGUF two");
    utimesSync(path, 1, 1);
    expect((await resolveModel(path)).sha256).toBe(sha256("GGUF two"));
  });

  it.each([
    ["gone.gguf", /gone.gguf: no such model file/],
    ["page.gguf", /not a GGUF file/],
    ["pointer.gguf", /git lfs pull/],
    ["models", /this is a folder/],
    ["part-00001-of-00002.gguf", /part-00002-of-00002.gguf: no such model file/],
    ["smol", /no local model "smol".*standard, medium, small, tiny/],
    ["acme/model", /Did you mean "hf:acme\/model"/],
    ["hf:model", /Write hf:owner\/repo/],
    ["hf:../model", /names no repository/],
  ])("that is wrong gets a remedy: %s", async (reference, message) => {
    const baseDir = folder({
      "page.gguf": "<html>",
      "pointer.gguf": "version https://git-lfs.github.com/spec/v1",
      "models/a": "",
      "part-00001-of-00002.gguf": "GGUF",
    });
    await expect(resolveModel(reference, { baseDir })).rejects.toMatchObject({
      name: "UserError",
      message: expect.stringMatching(message),
    });
  });
});

describe("downloadFile", () => {
  it("replaces an older file only with a whole newer one, and leaves a silent server", async () => {
    const hub = await oneModel();
    const path = join(folder({ "index.db": "older" }), "index.db");
    const download = { url: `${hub.url}/a/b/resolve/main/m-Q8_0.gguf`, path, sha256: `sha256:${sha256(MODEL)}` };
    hub.faults.push((_request, response) => response.writeHead(404).end());
    await expect(downloadFile({ ...download, url: `${download.url}?signature=private` })).rejects.toThrow(
      /gguf answered HTTP 404/,
    );
    expect(readFileSync(path, "utf8")).toBe("older");

    hub.faults.push(sendHalf);
    await downloadFile(download, { requestTimeoutMs: 1000 });
    expect(readFileSync(path).equals(MODEL)).toBe(true);
    hub.stop();
    await downloadFile(download);
  });
});
