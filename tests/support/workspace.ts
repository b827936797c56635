import { openCatalog, workspaceProvider } from "../../src/index.js";

/** Calls the workspace tools over `root` through a catalog, as every transport does. */
export async function workspace(root: string) {
  const catalog = await openCatalog([workspaceProvider({ root })]);
  return async (tool: string, args = {}, options = {}) => {
    const { outcome, result } = await catalog.call(tool, args, options);
    return { outcome, text: result.content[0].text as string, items: result._meta?.["tooltrial/items"] as string[] };
  };
}

export const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, "utf16le");
