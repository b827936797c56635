// Lists the tools in a JSON file exactly as written, which an SDK would not do for the awkward ones.

import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const { name, instructions, tools } = JSON.parse(readFileSync(process.argv[2], "utf8"));
const serverInfo = { name, version: "1" };
const results = {
  initialize: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo, instructions },
  "tools/list": { tools },
};
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method } = JSON.parse(line);
  const reply = results[method] ? { result: results[method] } : { error: { code: -32601, message: "No such method" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
}
