import { readFileSync } from "node:fs";
import { join } from "node:path";
import { openCatalog } from "../../src/catalog/catalog.js";
import { silentLogger } from "../../src/catalog/provider.js";
import { resultText } from "../../src/catalog/results.js";
import plugin from "../../src/providers/okf/plugin.js";
import { folder } from "./folder.js";

/** A concept file that validates cleanly, with `extra` frontmatter lines. */
export function concept(title, body = "", extra = "") {
  const recommended = `description: About it.\nresource: https://example.org\ntags: [a]\n`;
  return `---\ntype: Note\ntitle: ${title}\n${recommended}${extra && `${extra}\n`}---\n\n${body}`;
}

/** The provider, writable, on a new folder of `files`. Tools are named without `okf_`. */
export async function bundleOf(files = {}) {
  const root = folder(files);
  const host = { root, cwd: root, env: { OKF_MCP_WRITABLE: "1" }, log: silentLogger };
  const catalog = await openCatalog([await plugin.create({ bundle: root }, host)]);
  const call = async (name, args = {}, options = {}) => {
    const { outcome, result } = await catalog.call(`okf_${name}`, args, options);
    return { outcome, isError: result.isError, text: resultText(result) };
  };
  return {
    root,
    call,
    text: async (name, args = {}) => (await call(name, args)).text,
    file: (path) => readFileSync(join(root, path), "utf8"),
  };
}
