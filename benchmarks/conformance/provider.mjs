import { definitionsOf, PLAIN_TOOLS } from "./tools.mjs";

export default {
  name: "conformance",
  create: () => ({
    name: "conformance",
    listTools: () => definitionsOf(PLAIN_TOOLS),
    callTool: async (name, args, context) => ({ content: await PLAIN_TOOLS[name](args, context) }),
  }),
};
