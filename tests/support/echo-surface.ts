import { Refusal } from "../../src/base/errors.js";
import { openCatalog } from "../../src/catalog/catalog.js";
import { textResult } from "../../src/catalog/results.js";
import { originalSet } from "../../src/surface/set.js";
import { createSurface } from "../../src/surface/surface.js";

const TOOLS = {
  echo: ({ text = "" }) => textResult(text),
  refuse: ({ text = "no" }) => {
    throw new Refusal(text);
  },
  crash: () => {
    throw new Error("it broke");
  },
  spend: (_args, context) => {
    context.spendTokens(7);
    return textResult("spent");
  },
  wait: async ({ ms = 60_000 }, context) => {
    context.progress({ progress: 1, total: 2 });
    await new Promise((done) => {
      const timer = setTimeout(done, ms);
      context.signal.addEventListener("abort", () => done(clearTimeout(timer)));
    });
    return textResult("waited");
  },
};

/** A surface with a tool for each way in which a call can end. `provider` overrides parts of its provider. */
export async function echoSurface({ setName = "original", provider = {} } = {}) {
  const catalog = await openCatalog([
    {
      name: "echoes",
      scope: "/somewhere",
      listTools: () =>
        Object.keys(TOOLS).map((name) => ({ name, description: `The ${name} tool.`, inputSchema: { type: "object" } })),
      callTool: (name, args, context) => TOOLS[name](args, context),
      ...provider,
    },
  ]);
  return createSurface(catalog, { set: { ...originalSet(), name: setName } });
}
