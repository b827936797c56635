import { realFolder } from "../../files/confine.js";
import { defineProvider, type ProviderPlugin, type ToolProvider } from "../../provider.js";
import { grepTool } from "./grep.js";
import { globTool, listDirectoryTool } from "./listing.js";
import { readFileTool } from "./read-file.js";
import { searchTool } from "./search.js";

export interface WorkspaceOptions {
  /** The one folder that the tools may read. */
  root: string;
}

/** The five read-only `rt_` tools over one folder. */
export function workspaceProvider(options: WorkspaceOptions): ToolProvider {
  const root = realFolder(options.root, "--root");
  const tools = [globTool, grepTool, listDirectoryTool, readFileTool, searchTool].map((create) => create(root));
  return defineProvider({ name: "workspace", scope: root, tools });
}

const plugin: ProviderPlugin = { name: "workspace", create: (_options, { root }) => workspaceProvider({ root }) };
export default plugin;
