import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { describe, expect, it } from "vitest";
import { REPO } from "./support/program.js";

const files = readdirSync(join(REPO, "src"), { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith(".ts"))
  .map((file) => file.replaceAll("\\", "/"));

const IMPORT = /^(?:import|export) (type )?(?:[^;"]*?\sfrom )?"([^"]+)";|\bimport\(\s*"([^"]+)"/gm;

/** `eager` imports are the ones that load with the importing file. */
const imports = files.flatMap((from) =>
  [...readFileSync(join(REPO, "src", from), "utf8").matchAll(IMPORT)].map(([, typeOnly, fixed, lazy]) => {
    const target = fixed ?? lazy;
    const ours = target.startsWith(".");
    const to = ours ? posix.join(posix.dirname(from), target).replace(/\.js$/, ".ts") : target;
    return { from, to, ours, eager: Boolean(fixed && !typeOnly) };
  }),
);

const folderOf = (file) => file.split("/")[0];
const arrows = (broken) => imports.filter(broken).map(({ from, to }) => `${from} -> ${to}`);

function loadedWith(...entries) {
  const loaded = new Set(entries);
  for (const file of loaded) {
    for (const { to } of imports.filter(({ from, eager }) => from === file && eager)) loaded.add(to);
  }
  return [...loaded];
}

function findCycle(edges) {
  const cleared = new Set();
  const visit = (node, trail) => {
    if (trail.includes(node)) return [...trail.slice(trail.indexOf(node)), node];
    if (cleared.has(node)) return undefined;
    for (const [, next] of edges.filter(([from]) => from === node)) {
      const cycle = visit(next, [...trail, node]);
      if (cycle) return cycle;
    }
    cleared.add(node);
    return undefined;
  };
  return edges.map(([from]) => visit(from, [])).find(Boolean);
}

describe("the source", () => {
  it("is read whole by this test", () => {
    expect(imports).toContainEqual({ from: "surface/surface.ts", to: "surface/reword.ts", ours: true, eager: true });
    expect(imports.some(({ to, eager }) => to === "node-llama-cpp" && !eager)).toBe(true);
    expect(arrows(({ ours, to }) => ours && !files.includes(to))).toEqual([]);
    expect(
      findCycle([
        ["a", "b"],
        ["b", "a"],
      ]),
    ).toEqual(["a", "b", "a"]);
  });

  it("has no cycle between files", () => {
    expect(findCycle(imports.filter(({ ours }) => ours).map(({ from, to }) => [from, to]))).toBeUndefined();
  });

  it("has no cycle between folders", () => {
    const edges = imports.filter(({ ours }) => ours).map(({ from, to }) => [folderOf(from), folderOf(to)]);
    expect(findCycle(edges.filter(([from, to]) => from !== to))).toBeUndefined();
  });

  it.each([
    ["base", []],
    ["json", ["base"]],
    ["catalog", ["base", "json"]],
  ])("keeps %s free of our other code, apart from %j", (folder, allowed) => {
    const isOutside = (file) => ![folder, ...allowed].includes(folderOf(file));
    expect(arrows(({ from, to, ours }) => ours && folderOf(from) === folder && isOutside(to))).toEqual([]);
  });

  it("keeps benchmarks out of models, and files and servers out of bench and score", () => {
    const reaches = (folders, outside) =>
      arrows(({ from, to }) => folders.includes(folderOf(from)) && outside.test(to));
    expect(reaches(["models"], /^(judges|bench|suite|score)\//)).toEqual([]);
    expect(reaches(["bench", "score"], /^(node:fs|(suite|sources|mcp|report|spool)\/|judges\/open)/)).toEqual([]);
  });

  it("knows Claude Code as a judge only in judges/", () => {
    const isOutside = (file) => folderOf(file) !== "judges";
    expect(arrows(({ from, to }) => isOutside(from) && to.startsWith("judges/claude-code/"))).toEqual([]);
    // Lint checks a host's limits whoever judges, and the help's examples are what a user types.
    const others = files.filter((file) => isOutside(file) && !["surface/host-limits.ts", "cli/main.ts"].includes(file));
    expect(others.filter((file) => /claude-code/.test(readFileSync(join(REPO, "src", file), "utf8")))).toEqual([]);
  });

  it("keeps providers, retrieval and models out of the serving core", () => {
    const core = ["catalog", "surface", "spool", "mcp", "bridge"];
    const outside = ["providers", "provider.ts", "sources", "retrieval", "models", "judges"];
    expect(arrows(({ from, to }) => core.includes(folderOf(from)) && outside.includes(folderOf(to)))).toEqual([]);
  });

  it("lets a provider import only its own files, provider.ts and the shared folders", () => {
    const home = (file) => file.split("/", 2).join("/");
    const shared = ["provider.ts", "base", "catalog", "files", "text", "models", "retrieval"];
    const strays = arrows(
      ({ from, to, ours }) =>
        ours &&
        folderOf(from) === "providers" &&
        !shared.includes(folderOf(to)) &&
        ![home(from), "providers/common"].includes(home(to)),
    );
    expect(strays).toEqual([]);
  });

  it.each([
    ["@modelcontextprotocol/", "mcp"],
    ["node-llama-cpp", "models"],
    ["undici", "base"],
  ])("imports %s only in %s/", (name, folder) => {
    expect(arrows(({ from, to }) => to.startsWith(name) && folderOf(from) !== folder)).toEqual([]);
  });

  it("does no I/O in stats", () => {
    const isPure = (to) => folderOf(to) === "stats" || to === "files/lazy.ts";
    const strays = arrows(
      ({ from, to, ours }) => folderOf(from) === "stats" && (ours ? !isPure(to) : to.startsWith("node:")),
    );
    expect(strays).toEqual([]);
  });

  it("never imports its own public index", () => {
    expect(arrows(({ to }) => to === "index.ts")).toEqual([]);
  });

  it("loads no model code to serve the workspace", () => {
    const loaded = loadedWith("cli/bin.ts", "cli/serve.ts", "providers/workspace/plugin.ts");
    expect(loaded).toContain("surface/surface.ts");
    expect(loaded.filter((file) => /^(models\/|judges\/|bench\/|report\/|node-llama-cpp)/.test(file))).toEqual([]);
  });

  it("sends every request through base/network.ts", () => {
    const sends = (file) => /(?<![\w.])fetch\(/.test(readFileSync(join(REPO, "src", file), "utf8"));
    expect(files.filter(sends)).toEqual([]);
  });

  it("loads the HTTP client only on demand", () => {
    expect(arrows(({ to, eager }) => eager && to === "undici")).toEqual([]);
  });

  it("loads the model runtime only on demand, since an install may leave it out", () => {
    expect(arrows(({ to, eager }) => eager && to === "node-llama-cpp")).toEqual([]);
  });
});
