import { RpcError } from "../../dist/catalog/relay.js";
import { definitionsOf, PLAIN_TOOLS } from "./tools.mjs";

const TOOLS = {
  ...PLAIN_TOOLS,
  test_missing_capability() {
    throw new RpcError(-32021, "This needs sampling.", { requiredCapabilities: { sampling: {} } });
  },
};

export default {
  name: "conformance",
  create: () => ({
    name: "conformance",
    listTools: () => definitionsOf(TOOLS),
    callTool: async (name, args, context) => ({ content: await TOOLS[name](args, context) }),
  }),
};
