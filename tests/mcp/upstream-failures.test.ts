import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { openSurface } from "../../src/sources/open.js";
import { folder } from "../support/folder.js";
import { AWKWARD, connectHost, isRunning, jsonLines, program } from "../support/host.js";
import { eventually, INITIALIZE } from "../support/http.js";
import { tooltrial } from "../support/program.js";

const node = (script) => [process.execPath, "-e", script];

describe("a server that does not start", () => {
  it.each([
    [{ server: ["no-such-program"] }, /"no-such-program" was not found\. Install it/],
    [{ server: ["node server.js"] }, /each of its arguments as separate words/],
    [{ server: AWKWARD, cwd: "no-such-folder" }, /cannot start in .*no-such-folder/],
    [{ server: [join(folder({ plain: "" }), "plain")] }, /may not be run/],
    [
      { server: node('console.error("x".repeat(1e4) + "\\nno key"); process.exitCode = 3') },
      /code 3\.\n.*\n {2}x{1,2000}\n {2}no key$/,
    ],
    [{ server: node('console.log("Usage: serve")') }, /standard output \(not protocol\):\n {2}Usage: serve/],
    [
      { server: ["sh", "-c", "echo waiting >&2; sleep 60"], startTimeoutMs: 500 },
      /not answer initialize within 0\.5 s.*waiting/s,
    ],
  ])("says why: %#", async (choice, message) => {
    await expect(openSurface(choice)).rejects.toMatchObject({
      name: "UserError",
      message: expect.stringMatching(message),
    });
  });

  it("tells the host, and exits 2 with or without one", async () => {
    const args = ["--", "sh", "-c", "echo no key >&2"];
    const greeted = await tooltrial(args, { input: jsonLines(INITIALIZE) });
    expect(JSON.parse(greeted.stdout).error.message).toContain("no key");
    for (const { code, stderr } of [greeted, await tooltrial(args)]) {
      expect([code, stderr]).toEqual([2, expect.stringMatching(/tooltrial: The server "sh" exited.*no key/s)]);
    }
  });
});

it("reports a death, sends that call once, and restarts with the host's settings", async () => {
  const deaths = join(folder(), "deaths");
  const host = await connectHost(program("--", ...AWKWARD), { env: { DEATHS: deaths } });
  await host.request("logging/setLevel", { level: "error" });
  await host.request("resources/subscribe", { uri: "a://b" });
  const results = await Promise.all([host.call("wait"), host.call("die")]);
  for (const { isError, content } of results) {
    expect([isError, content[0].text]).toEqual([true, expect.stringMatching(/exited with code 7.*out of cheese/s)]);
  }
  expect(new Set(await Promise.all([host.value("pid"), host.value("pid")])).size).toBe(1);
  const heard = (await host.value("heard")).map(({ method, params }) => params?.name ?? method);
  expect(heard.filter((each) => each !== "tools/list").join(" ")).toBe(
    "initialize notifications/initialized logging/setLevel resources/subscribe pid pid heard",
  );
  expect(readFileSync(deaths, "utf8")).toBe("x");
});

it("does not keep restarting a server that dies whenever it is listed", async () => {
  const deaths = join(folder(), "deaths");
  const { catalog } = await openSurface({ server: [...AWKWARD, "--fragile"], env: { DEATHS: deaths } });
  onTestFinished(() => catalog.close());
  await catalog.call("die", {});
  await catalog.call("wait", {});
  for (const _ of [1, 2, 3]) await catalog.refresh();
  expect([readFileSync(deaths, "utf8"), catalog.tools().length]).toEqual(["xx", 12]);
});

it("replaces a server that hangs, but not one that is only slow to finish a call", async () => {
  const { catalog } = await openSurface({ server: AWKWARD }, { callTimeoutMs: 1000 });
  onTestFinished(() => catalog.close());
  const pid = async () => JSON.parse((await catalog.call("pid", {})).result.content[0].text);
  const first = await pid();
  expect((await catalog.call("wait", {})).error).toMatch(/timed out after 1 s/);
  expect(await pid()).toBe(first);

  expect((await catalog.call("freeze", {})).error).toMatch(/timed out.*stuck on a lock/s);
  const second = pid();
  await eventually(() => expect(catalog.health().upstream.status).toBe("degraded"));
  expect(await second).not.toBe(first);
  expect([isRunning(first), catalog.health().upstream.status]).toEqual([false, "ok"]);
});

it.each(["the end of input", "SIGTERM", "SIGKILL"])("leaves no child or grandchild after %s", async (ending) => {
  // Behind a shell, as behind npx. One grandchild leaves the process group, and both ignore SIGTERM.
  const host = await connectHost(program("--", "sh", "-c", '"$@"; true', "sh", ...AWKWARD));
  const pids = await host.value("breed");
  expect(pids.map(isRunning)).toEqual([true, true, true]);
  if (ending.startsWith("SIG")) process.kill(host.pid, ending);
  else await host.client.close();
  await eventually(() => expect(pids.filter(isRunning)).toEqual([]));
});
