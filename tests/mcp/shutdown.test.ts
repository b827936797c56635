import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { folder } from "../support/folder.js";
import { connectHost, isRunning, program } from "../support/host.js";
import { spooledRecords } from "../support/spool.js";

const cwd = folder({
  "tools.mjs": `
    import { defineProvider, defineTool } from "${new URL("../../dist/provider.js", import.meta.url)}";
    const tool = (name, run) => defineTool({ name, description: name, inputSchema: { type: "object" } }, run);
    const hang = tool("hang", () => new Promise(() => {}));
    const fine = tool("fine", () => "Done.");
    const stray = tool("stray", () => {
      setImmediate(() => { throw new Error("stray"); });
      return "Done.";
    });
    export default { name: "mine", create: () => defineProvider({ name: "mine", tools: [hang, fine, stray] }) };`,
});

async function serve() {
  const spool = folder();
  const host = await connectHost(program("--provider", join(cwd, "tools.mjs"), "--spool", spool), { cwd });
  const outcomesAtExit = async () => {
    await vi.waitFor(() => expect(isRunning(host.pid)).toBe(false), { timeout: 30_000 });
    return spooledRecords(spool).map(({ tool, outcome }) => `${tool} ${outcome}`);
  };
  return { host, outcomesAtExit };
}

describe("the spool at shutdown", () => {
  it("records a call that was still running as an error", async () => {
    const { host, outcomesAtExit } = await serve();
    host.call("hang", {}).catch(() => {});
    await host.call("fine", {});
    process.kill(host.pid, "SIGTERM");
    expect(await outcomesAtExit()).toEqual(["fine answered", "hang error"]);
  });

  it("keeps the last calls when a provider throws outside a call", async () => {
    const { host, outcomesAtExit } = await serve();
    await host.call("stray", {}).catch(() => {});
    expect(await outcomesAtExit()).toEqual(["stray answered"]);
  });
});
