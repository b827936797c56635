import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { DuckDBInstance } from "@duckdb/node-api";
import { beforeAll, describe, expect, test } from "vitest";
import { sha256 } from "../../../src/files/json.js";
import { libraryOf, modelFile, standIn } from "../../support/finding-models.js";
import { folder } from "../../support/folder.js";
import { standIn as anyServer } from "../../support/stand-in.js";

async function buildIndex(files) {
  const path = join(folder(), "index.duckdb");
  const instance = await DuckDBInstance.create(path);
  const connection = await instance.connect();
  await connection.run(`CREATE TABLE finding_models (oifm_id TEXT PRIMARY KEY, filename TEXT, embedding FLOAT[512]);
    CREATE TABLE finding_model_json (oifm_id TEXT PRIMARY KEY, model_json TEXT)`);
  for (const [filename, json] of Object.entries(files)) {
    await connection.run("INSERT INTO finding_models VALUES ($1, $1, NULL)", [filename]);
    await connection.run("INSERT INTO finding_model_json VALUES ($1, $2)", [filename, json]);
  }
  connection.closeSync();
  instance.closeSync();
  return readFileSync(path);
}

let one: Buffer;
let two: Buffer;
beforeAll(async () => {
  const first = { "a.fm.json": modelFile(1, "first one") };
  one = await buildIndex(first);
  two = await buildIndex({ ...first, "b.fm.json": modelFile(2, "second one"), "bad.fm.json": "{}" });
});

const sizeOf = async (...args) => (await (await libraryOf(...args)).count()).finding_models;

describe("an existing index", () => {
  test("is served like a folder, and left as it was", async () => {
    const path = join(folder({ "x.duckdb": two }), "x.duckdb");
    const { get, names, warnings } = await libraryOf({ "finding-models": path });
    expect(await get("second one")).toMatchObject({ filename: "b.fm.json", attributes: [{ type: "numeric" }] });
    expect(await names("first")).toEqual(["first one"]);
    expect(warnings).toEqual([expect.stringContaining("x.duckdb (bad.fm.json)")]);
    expect(sha256(readFileSync(path))).toBe(sha256(two));
  });

  test("is named by the flag, then the variable or its old name, then .env", async () => {
    const root = folder({ "one.db": one, "two.db": two });
    const [ONE, TWO] = [join(root, "one.db"), join(root, "two.db")];
    const cwd = folder({ ".env": `FINDINGMODEL_DB_PATH='${TWO}'\n` });
    expect(await sizeOf({ "finding-models": ONE }, { FINDINGMODEL_DB_PATH: TWO })).toBe(1);
    expect(await sizeOf({}, { FINDINGMODEL_DB_PATH: ONE, DUCKDB_INDEX_PATH: TWO }, cwd)).toBe(1);
    expect(await sizeOf({}, { DUCKDB_INDEX_PATH: TWO })).toBe(2);
    expect(await sizeOf({}, {}, cwd)).toBe(2);
  });

  test("a relative variable starts at the data folder, and a missing file fails only the call", async () => {
    const { count, health } = await libraryOf({}, { FINDINGMODEL_DB_PATH: "absent-from-tests.duckdb" });
    await expect(count()).rejects.toThrow(
      /findingmodel.absent-from-tests\.duckdb: no such index.*FINDINGMODEL_DB_PATH/,
    );
    expect(health().status).toBe("degraded");
  });

  test("a file that is no index is named", async () => {
    const path = join(folder({ "x.duckdb": "text" }), "x.duckdb");
    await expect(sizeOf({ "finding-models": path })).rejects.toThrow("x.duckdb: the index cannot be read");
  });
});

describe("the published index, on a stand-in", () => {
  async function publisher() {
    const state = { file: one, hashed: undefined, down: false };
    const { url, requests } = await standIn((path) => {
      if (state.down) return 404;
      const entry = { url: `${url}/index`, hash: `sha256:${sha256(state.hashed ?? state.file)}` };
      return path === "/index" ? state.file : { databases: { finding_models: entry } };
    });
    const env = { FINDINGMODEL_MANIFEST_URL: `${url}/manifest`, TOOLTRIAL_CACHE: folder() };
    return { state, url, requests, env, copy: join(env.TOOLTRIAL_CACHE, "finding-models/finding_models.duckdb") };
  }

  test("is fetched at the first call, once, and again only when its hash changes", async () => {
    const { state, requests, env } = await publisher();
    const { count, get } = await libraryOf({}, env);
    expect(requests).toEqual([]);
    await Promise.all([count(), get("first one")]);
    expect(await sizeOf({}, env)).toBe(1);
    expect(requests).toEqual(["/manifest", "/index", "/manifest"]);
    state.file = two;
    expect(await sizeOf({}, env)).toBe(2);
  });

  test("without the manifest, a copy is served; with no copy, the call fails and a later one recovers", async () => {
    const { state, env } = await publisher();
    state.down = true;
    const first = await libraryOf({}, env);
    await expect(first.count()).rejects.toThrow(/manifest.*HTTP 404.*--finding-models/);
    state.down = false;
    expect((await first.count()).finding_models).toBe(1);
    state.down = true;
    const second = await libraryOf({}, env);
    expect((await second.count()).finding_models).toBe(1);
    expect(second.warnings).toEqual([expect.stringContaining("may be out of date")]);
  });

  test("a manifest that never comes is given up for the copy, even if garbage is collected meanwhile", async () => {
    const { env } = await publisher();
    await sizeOf({}, env);
    setFlagsFromString("--expose-gc");
    const { url } = await anyServer(() => runInNewContext("gc")());
    expect(await sizeOf({}, { ...env, FINDINGMODEL_MANIFEST_URL: url })).toBe(1);
  });

  test("a download with the wrong hash is never served", async () => {
    const { state, env, copy } = await publisher();
    state.hashed = two;
    await expect(sizeOf({}, env)).rejects.toThrow("does not match its SHA-256");
    expect(existsSync(copy)).toBe(false);
  });

  test("a pinned file needs no manifest, but needs its hash", async () => {
    const { url, requests, env } = await publisher();
    const pinned = { ...env, FINDINGMODEL_REMOTE_DB_URL: `${url}/index` };
    await expect(libraryOf({}, pinned)).rejects.toThrow("Set both");
    expect(await sizeOf({}, { ...pinned, FINDINGMODEL_REMOTE_DB_HASH: `sha256:${sha256(one)}` })).toBe(1);
    expect(requests).toEqual(["/index"]);
  });
});
