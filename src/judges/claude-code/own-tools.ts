// Claude Code's own tools as rivals for a judge that cannot run it. The names are its; the words are ours.

import type { ToolDefinition } from "../../catalog/tool.js";

export const CLAUDE_CODE = "claude-code";

/** Each with its one required parameter. Those that only steer a session take no request from a server, and are left out. */
const RIVALS: [name: string, parameter: string, description: string][] = [
  ["Agent", "prompt", "Hand a task of many steps, or a wide search of the codebase, to a subagent that reports back."],
  [
    "Bash",
    "command",
    "Run a shell command on this machine, such as git, a build, a test, curl, or find and grep to locate files and text.",
  ],
  ["Edit", "file_path", "Change a local file by replacing one exact piece of its text with another."],
  ["NotebookEdit", "notebook_path", "Replace, add or remove a cell of a Jupyter notebook."],
  ["Read", "file_path", "Show the contents of a local file by its path: text, code, an image, a PDF or a notebook."],
  ["WebFetch", "url", "Download the web page at a URL, and answer a question about what it says."],
  ["WebSearch", "query", "Search the web for current information, and get titles and links."],
  ["Write", "file_path", "Create a local file, or overwrite one, with the given contents."],
];

/** Not every version and platform has these, and a skill is whatever the user has installed. */
const OTHER_NAMES = ["Glob", "Grep", "PowerShell", "Skill"];

export const OWN_TOOLS: ToolDefinition[] = RIVALS.map(([name, parameter, description]) => ({
  name,
  description,
  inputSchema: { type: "object", properties: { [parameter]: { type: "string" } }, required: [parameter] },
}));

export const OWN_TOOL_NAMES: string[] = [...OWN_TOOLS.map(({ name }) => name), ...OTHER_NAMES];
