// An SDK server over stdio with all that the conformance scenarios ask for, to be wrapped.
import { setTimeout as sleep } from "node:timers/promises";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { ResultSchema } from "@modelcontextprotocol/sdk/types.js";
import { definitionsOf, embedded, IMAGE, PLAIN_TOOLS, text } from "./tools.mjs";

const capabilities = { tools: {}, resources: { subscribe: true }, prompts: {}, logging: {}, completions: {} };
const server = new Server({ name: "conformance", version: "1.0.0" }, { capabilities });

const ask = async (method, params) => [text(JSON.stringify(await server.request({ method, params }, ResultSchema)))];
const elicit = (properties, message = "Please fill this in.") =>
  ask("elicitation/create", { message, requestedSchema: { type: "object", properties } });
const said = (...blocks) => blocks.map((content) => ({ role: "user", content }));
const choices = { type: "string", enum: ["option1", "option2", "option3"] };
const titled = ["value1", "value2"].map((value) => ({ const: value, title: value.toUpperCase() }));

const TOOLS = {
  ...PLAIN_TOOLS,
  async test_tool_with_logging() {
    for (const data of ["begun", "half way", "ended"])
      await sleep(50, server.sendLoggingMessage({ level: "info", data }));
    return [text("Logged.")];
  },
  test_sampling: ({ prompt }) => ask("sampling/createMessage", { messages: said(text(prompt)), maxTokens: 100 }),
  test_elicitation: ({ message }) => elicit({ username: { type: "string" }, email: { type: "string" } }, message),
  test_elicitation_sep1034_defaults: () =>
    elicit({
      name: { type: "string", default: "John Doe" },
      age: { type: "integer", default: 30 },
      score: { type: "number", default: 95.5 },
      status: { type: "string", enum: ["active", "inactive", "pending"], default: "active" },
      verified: { type: "boolean", default: true },
    }),
  test_elicitation_sep1330_enums: () =>
    elicit({
      untitledSingle: choices,
      titledSingle: { type: "string", oneOf: titled },
      legacyEnum: { ...choices, enumNames: ["One", "Two", "Three"] },
      untitledMulti: { type: "array", items: choices },
      titledMulti: { type: "array", items: { anyOf: titled } },
    }),
};

const PROMPTS = {
  test_simple_prompt: () => said(text("Hello.")),
  test_prompt_with_arguments: ({ arg1, arg2 }) => said(text(`${arg1} and ${arg2}`)),
  test_prompt_with_embedded_resource: ({ resourceUri }) => said(embedded(resourceUri)),
  test_prompt_with_image: () => said(IMAGE),
};

async function callTool({ name, arguments: args, _meta }) {
  const progress = (update) =>
    server.notification({
      method: "notifications/progress",
      params: { ...update, progressToken: _meta?.progressToken },
    });
  try {
    return { content: await TOOLS[name](args, { progress }) };
  } catch (error) {
    return { content: [text(error.message)], isError: true };
  }
}

const METHODS = {
  "tools/list": () => ({ tools: definitionsOf(TOOLS) }),
  "tools/call": callTool,
  "prompts/list": () => ({ prompts: Object.keys(PROMPTS).map((name) => ({ name, description: name })) }),
  "prompts/get": ({ name, arguments: args }) => ({ messages: PROMPTS[name](args) }),
  "completion/complete": () => ({ completion: { values: ["one"] } }),
  "resources/list": () => ({ resources: [{ uri: "test://static-text", name: "text", description: "Some text." }] }),
  "resources/read": ({ uri }) => ({
    contents: [
      uri.endsWith("binary")
        ? { uri, mimeType: IMAGE.mimeType, blob: IMAGE.data }
        : { uri, mimeType: "text/plain", text: `The text of ${uri}` },
    ],
  }),
  "resources/subscribe": () => ({}),
  "resources/unsubscribe": () => ({}),
};

server.fallbackRequestHandler = async ({ method, params }) => METHODS[method](params);
await server.connect(new StdioServerTransport());
