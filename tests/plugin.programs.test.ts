// The real hosts load the plugin and the skill. A scripted model stands in for the one that would follow them.

import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { CODEX_STAND_IN, claudeReply, codexReply, runHost } from "../benchmarks/hosts/real-host.js";
import { folder } from "./support/folder.js";
import { REPO } from "./support/program.js";

const REQUEST = "Check my MCP server's tools";

it("Claude Code validates and installs the plugin, loads the skill, and gives a reader only its page", async () => {
  const root = folder({ "cwd/CLAUDE.md": "The project's own advice." });
  for (const args of [
    ["validate", "--strict", REPO],
    ["validate", "--strict", join(REPO, "plugin")],
    ["marketplace", "add", REPO],
    ["install", "tooltrial@tooltrial"],
  ])
    await runHost("claude-code", root, ["plugin", ...args], () => []);

  const steps = [
    { name: "Skill", input: { skill: "tooltrial:check-mcp-tools" } },
    {
      name: "Agent",
      input: {
        subagent_type: "tooltrial:reader",
        description: "Read",
        prompt: "Follow page.md",
        run_in_background: false,
      },
    },
  ];
  const requests = [];
  const args = ["-p", REQUEST, "--model", "sonnet", "--no-session-persistence", "--allowedTools", "Skill,Agent"];
  await runHost("claude-code", root, args, (request) => {
    const [id, step] = [`call_${requests.push(request)}`, steps.shift()];
    return claudeReply(id, step ? [{ id, ...step }] : []);
  });
  const [opening, withSkill, reader] = requests.map((request) => JSON.stringify(request));
  expect(opening).toMatch(/own advice/);
  expect(opening).toContain("tooltrial:check-mcp-tools: Checks whether agents find");
  expect(withSkill).toContain("Keep readers blind");
  expect(reader).toContain("Follow page.md");
  for (const known of [REQUEST, "Keep readers blind", "own advice"]) expect(reader).not.toContain(known);
  expect(requests[2].tools.map(({ name }) => name).sort()).toEqual(["Glob", "Grep", "Read", "Write"]);
});

it("Codex lists the skill, and loads it by name", async () => {
  const root = folder();
  cpSync(join(REPO, "plugin/skills"), join(root, "home/.agents/skills"), { recursive: true });
  const args = ["exec", "--ephemeral", "--skip-git-repo-check", "-s", "read-only", "-m", "gpt-5.5", ...CODEX_STAND_IN];
  let sent = "";
  await runHost("codex", root, [...args, `$check-mcp-tools ${REQUEST}`], (request) => {
    sent = JSON.stringify(request);
    return codexReply([]);
  });
  expect(sent).toMatch(/Available skills.*- check-mcp-tools: /);
  expect(sent).toContain("Keep readers blind");
});
