import { join } from "node:path";
import { expect, test } from "vitest";
import { silentLogger } from "../../../src/catalog/provider.js";
import plugin from "../../../src/providers/okf/plugin.js";
import { folder } from "../../support/folder.js";
import { REPO } from "../../support/program.js";

const MARKED = '---\nokf_version: "0.2"\n---\n';
const start = async (cwd, options = {}, env = {}) => plugin.create(options, { root: cwd, cwd, env, log: silentLogger });

test("the flag wins over the variable, and the variable over discovery", async () => {
  const [flag, variable, marked] = [folder(), folder(), folder({ "index.md": MARKED })];
  const env = { OKF_BUNDLE_ROOT: ` ${variable} ` };
  expect((await start(marked, { bundle: ` ${flag} ` }, env)).scope).toBe(flag);
  expect((await start(marked, {}, env)).scope).toBe(variable);
  expect((await start(marked, {}, { OKF_BUNDLE_ROOT: " " })).scope).toBe(marked);
});

test("discovery walks up, trying each folder and then its knowledge/", async () => {
  const top = folder({
    "index.md": MARKED,
    "app/knowledge/index.md": `\ufeff${MARKED.replaceAll("\n", "\r\n")}`,
    "app/index.md": "---\nokf_version: [1]\n---\n",
    "app/src/index.md": "---\nokf_version: [\n",
  });
  expect((await start(join(top, "app/src"))).scope).toBe(join(top, "app/knowledge"));
  expect((await start(top)).scope).toBe(top);
});

test("a named root that is missing fails with no fallback, and so does no root", async () => {
  await expect(start(folder({ "index.md": MARKED }), { bundle: "absent" })).rejects.toThrow(/no such folder.*--bundle/);
  await expect(start(folder({ "index.md": "# Unmarked" }))).rejects.toThrow(/No OKF bundle.*OKF_BUNDLE_ROOT/);
});

test.each([
  [{}, 0],
  [{ OKF_MCP_WRITABLE: "1" }, 3],
  [{ OKF_MCP_WRITABLE: "0" }, 0],
  [{ OKF_MCP_WRITABLE: "1", OKF_MCP_READONLY: " Yes " }, 0],
  [{ OKF_MCP_WRITABLE: "TRUE", OKF_MCP_READONLY: "0" }, 3],
])("with %o, eight tools read and %i write", async (env, writers) => {
  const tools = await (await start(folder({ "index.md": MARKED }), {}, env)).listTools();
  expect(tools.filter((tool) => tool.annotations?.readOnlyHint)).toHaveLength(8);
  expect(tools).toHaveLength(8 + writers);
});

test("the shipped sample is found by its marker, and conforms", async () => {
  const provider = await start(join(REPO, "benchmarks/samples/okf/tables"));
  const { content } = await provider.callTool("okf_validate_bundle", {}, {});
  expect(content[0].text).toMatch(/5 concept\(s\); 0 error.*\n✓/);
});
