// The peer: the SDK at its leanest. It checks no arguments, records nothing, and over HTTP answers in plain JSON.
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { ECHO_TOOL } from "./echo-tool.mjs";

function serve(transport) {
  const server = new Server({ name: "bare", version: "1.0.0" }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: [ECHO_TOOL] }));
  server.setRequestHandler(CallToolRequestSchema, ({ params }) => ({
    content: [{ type: "text", text: params.arguments.text }],
  }));
  return server.connect(transport);
}

async function serveHttp() {
  const { createServer } = await import("node:http");
  const { json } = await import("node:stream/consumers");
  const { StreamableHTTPServerTransport } = await import("@modelcontextprotocol/sdk/server/streamableHttp.js");
  const sessions = new Map();
  const listener = createServer({ keepAliveTimeout: 65_000 }, async (request, response) => {
    let transport = sessions.get(request.headers["mcp-session-id"]);
    if (!transport) {
      transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: () => crypto.randomUUID(),
        onsessioninitialized: (id) => sessions.set(id, transport),
        enableJsonResponse: true,
      });
      await serve(transport);
    }
    await transport.handleRequest(request, response, await json(request));
  });
  listener.listen(0, "127.0.0.1", () => console.error(`http://127.0.0.1:${listener.address().port}/mcp`));
}

await (process.argv.includes("--http") ? serveHttp() : serve(new StdioServerTransport()));
