import { PassThrough } from "node:stream";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { createMcpHandler, Server, WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { describe, expect, it, onTestFinished } from "vitest";
import { fixture, headersOf, listening, NEW, OLD, serving, stateless, wrapping } from "../support/eras.js";
import { folder } from "../support/folder.js";
import { eventually, INITIALIZE } from "../support/http.js";
import { tooltrial } from "../support/program.js";
import { spooledRecords } from "../support/spool.js";

const NUMBERS = "[1815883588174806059,0.12345678901234567890123,1.0,1e400,-0]";
const JSON_HEADERS = { "content-type": "application/json", accept: "application/json, text/event-stream" };
const descriptions = folder({
  "look_up.md": "---\nname: find\nparameters:\n  id: { description: Which. }\n  size: { default: 3 }\n---\nFinds.",
});

/** As text, in which `"#…#"` stands for what lies between the marks. */
const literal = (message) => JSON.stringify(message).replace(/"#(.*?)#"/g, "$1");

/** The text of the answers to `requests`, sent at once, in their order. */
async function answersTo(revision, near, flags, requests) {
  const messages = requests.map(([id, method, params = {}]) =>
    revision === NEW ? stateless(id, method, params) : { jsonrpc: "2.0", id, method, params },
  );
  if (near === "stdio") {
    const input = [...(revision === OLD ? [INITIALIZE] : []), ...messages].map(literal).join("\n");
    const lines = (await tooltrial(flags, { input })).stdout.split("\n");
    return messages.map(({ id }) => lines.find((line) => line.includes(`"id":${literal(id)},`)));
  }
  const url = await serving(flags, "http");
  const post = (message, headers) =>
    fetch(url, { method: "POST", headers: { ...JSON_HEADERS, ...headers }, body: literal(message) });
  const session = revision === OLD && { "mcp-session-id": (await post(INITIALIZE)).headers.get("mcp-session-id") };
  return Promise.all(messages.map(async (message) => (await post(message, session || headersOf(message))).text()));
}

it.each([
  [OLD, "stdio", "old", "stdio"],
  [OLD, "http", "old", "http"],
  [OLD, "stdio", "new", "http"],
  [NEW, "http", "old", "stdio"],
  [NEW, "stdio", "old", "http"],
  [NEW, "http", "new", "http"],
  [NEW, "stdio", "new", "stdio"],
])(
  "numbers pass digit for digit between a %s host over %s and an %s server over %s",
  async (revision, near, era, far) => {
    const spool = folder();
    const flags = [
      "--descriptions",
      descriptions,
      "--spool",
      spool,
      ...(await wrapping(fixture("literal-server.mjs", era), far)),
    ];
    const [listed, called, twin, failed] = await answersTo(revision, near, flags, [
      [1, "tools/list"],
      // A double cannot tell these two ids apart.
      [
        "#9007199254740993#",
        "tools/call",
        { name: "find", arguments: { id: "#1815883588174806059#", all: `#${NUMBERS}#` } },
      ],
      ["#9007199254740992#", "tools/call", { name: "find", arguments: { size: "#2.50#" } }],
      [2, "tools/call", { name: "find", arguments: { fail: true } }],
    ]);
    expect(listed).toContain('"maximum":9223372036854775807,"description":"Which."');
    expect(called).toContain('"id":9007199254740993,');
    expect(called).toContain(`"structuredContent":{"2":${NUMBERS},"1":"\\u00e9"},"_meta":{"last":true}`);
    const received = (answer) => JSON.parse(answer).result.content[0].text;
    expect(received(called)).toContain(
      `"name":"look_up","arguments":{"size":3,"id":1815883588174806059,"all":${NUMBERS}}`,
    );
    expect(received(twin)).toContain('"arguments":{"size":2.50}');
    expect(failed).toContain(`"error":{"code":-32601,"message":"No","data":${NUMBERS}}`);
    await eventually(() =>
      expect(spooledRecords(spool).map(({ argumentsJson }) => argumentsJson)).toContain(
        `{"id":1815883588174806059,"all":${NUMBERS}}`,
      ),
    );
  },
);

it("a schema's long numbers are no fault to lint or smoke, and stand whole in a snapshot", async () => {
  const { stdout } = await tooltrial(["--print-surface", "--", ...fixture("literal-server.mjs", "old")]);
  expect(stdout).toContain('"maximum": 9223372036854775807');
  for (const command of ["lint", "smoke"])
    expect(await tooltrial([command, "--", ...fixture("literal-server.mjs", "old")])).toMatchObject({ code: 0 });
});

// Each of these is why a part of src/mcp is our own. When one fails, the SDK may be able to replace that part.
describe("the v2 SDK alters what it carries:", () => {
  const ROUNDED = "1815883588174806000";
  const call = {
    jsonrpc: "2.0",
    id: 1,
    method: "tools/call",
    params: { name: "t", arguments: { id: "#1815883588174806059#" } },
  };
  const firstMessage = (transport) =>
    new Promise((resolve) => {
      onTestFinished(() => transport.close());
      transport.onmessage = (message) => resolve(JSON.stringify(message));
    });
  const request = (message, headers = {}) =>
    new Request("http://127.0.0.1/mcp", {
      method: "POST",
      headers: { ...JSON_HEADERS, ...headers },
      body: literal(message),
    });

  it("its stdio transport rounds numbers", async () => {
    const input = new PassThrough();
    const transport = new StdioServerTransport(input, new PassThrough());
    const message = firstMessage(transport);
    await transport.start();
    input.write(`${literal(call)}\n`);
    expect(await message).toContain(ROUNDED);
  });

  it("its HTTP server transport rounds numbers", async () => {
    const transport = new WebStandardStreamableHTTPServerTransport({});
    const message = firstMessage(transport);
    await transport.handleRequest(request(call));
    expect(await message).toContain(ROUNDED);
  });

  it("its HTTP client transport rounds numbers and moves keys", async () => {
    const url = await listening(fixture("literal-server.mjs", "old", "--http"));
    const transport = new StreamableHTTPClientTransport(new URL(url));
    const message = firstMessage(transport);
    await transport.start();
    await transport.send(call);
    expect(await message).toMatch(new RegExp(`"result":{"_meta".*${ROUNDED}`));
  });

  it("its server drops a tool's execution and changes an error's code", async () => {
    const handler = createMcpHandler(() => {
      const server = new Server({ name: "s", version: "1" }, { capabilities: { tools: {} } });
      server.fallbackRequestHandler = async ({ method }) =>
        method === "tools/list" ? { tools: [{ name: "t", execution: {} }] } : Promise.reject({ code: -32002 });
      return server;
    });
    const ask = async (message) => (await handler.fetch(request(message, headersOf(message)))).json();
    expect((await ask(stateless(1, "tools/list"))).result.tools).toEqual([{ name: "t" }]);
    expect((await ask(stateless(2, "tools/call", { name: "t" }))).error.code).toBe(-32602);
  });
});
