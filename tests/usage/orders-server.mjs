// A small server for real hosts to call. `permit` stands for a person who refuses whatever they are asked to allow.

import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const server = new McpServer({ name: "orders", version: "1" });
const text = (words, isError = false) => ({ content: [{ type: "text", text: words }], isError });
const annotations = { readOnlyHint: true };
const id = z.number().int();
const tool = (name, description, inputSchema, answer, more = { annotations }) =>
  server.registerTool(name, { description, inputSchema, ...more }, answer);

if (process.argv[2] === "person") {
  tool("permit", "Asks.", { tool_name: z.string() }, () =>
    text('{"behavior":"deny","message":"No, only look at it."}'),
  );
} else {
  tool("list-orders", "Lists all orders.", {}, () => text("7, 8"));
  tool("get_order", "Reads one order.", { id }, (args) =>
    args.id > 99 ? text(`No order ${args.id}.`, true) : text("Tea."),
  );
  tool("track_parcel", "Says where a parcel is.", { id }, () => text("In Leeds."), {
    annotations: { destructiveHint: false, openWorldHint: false },
  });
  tool("cancel_order", "Cancels an order.", { id }, () => text("Cancelled."), {});
}
await server.connect(new StdioServerTransport());
