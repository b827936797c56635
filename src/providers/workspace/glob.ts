import { defineTool, type Tool } from "../../provider.js";
import { filesResult, READ_ONLY } from "../common/tools.js";
import { globFromRoot } from "./paths.js";
import { cutAdvice, MAX_ROWS } from "./results.js";
import { matchingFiles } from "./walk.js";

export function globTool(root: string): Tool {
  return defineTool<{ pattern: string; limit: number }>(
    {
      name: "rt_glob",
      description: "Find files by name or extension, in any folder, with a glob pattern.",
      inputSchema: {
        type: "object",
        properties: {
          pattern: { type: "string", description: "Glob, such as *.md or src/**/*.ts", minLength: 1 },
          limit: { type: "integer", description: "Most files", minimum: 1, default: 200 },
        },
        required: ["pattern"],
        additionalProperties: false,
      },
      annotations: READ_ONLY,
    },
    async ({ pattern, limit }, { signal }) => {
      const all = await matchingFiles(root, globFromRoot(root, pattern), signal);
      if (all.length === 0) return filesResult(["No file matches. Files that .gitignore excludes are left out."], []);
      const shown = all.slice(0, Math.min(limit, MAX_ROWS));
      const cut = `[Cut: ${shown.length} of ${all.length} files. ${cutAdvice(limit, "the pattern")}]`;
      return filesResult(shown.length < all.length ? [...shown, cut] : shown, shown);
    },
  );
}
