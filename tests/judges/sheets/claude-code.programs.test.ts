import { expect, it } from "vitest";
import { claudeCode, say } from "../../support/claude-code.js";
import { project, replyTo } from "../../support/sheets.js";

it("the real Claude Code answers each sheet in a session with no tools, and a replay needs no Claude Code", async () => {
  const host = await claudeCode(project("sets: [original, harmed]\norders: 4\n"), ({ prompt }) => say(replyTo(prompt)));
  const args = ["bench", "--model", "agent:claude-code", "--fail-on", "worse,broken", "--json"];
  const asked = await host.tooltrial(args);
  expect(asked.code, asked.stderr).toBe(1);
  expect(host.requests.map(({ body }) => body.tools?.length ?? 0)).toEqual(new Array(8).fill(0));
  const { models, broken, comparisons } = JSON.parse(asked.stdout);
  expect([models[0].answeredBy, broken.length]).toEqual([[host.requests[0].body.model.replace(/\W+/g, "-")], 8]);

  const replayed = await host.tooltrial(args, { TOOLTRIAL_CLAUDE: "/nowhere", ANTHROPIC_API_KEY: "" });
  expect([JSON.parse(replayed.stdout).comparisons, host.requests.length]).toEqual([comparisons, 8]);
});
