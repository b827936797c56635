import { describe, expect, it } from "vitest";
import { evaluate, openJudge, summarize } from "../../src/index.js";
import { folder } from "../support/folder.js";
import { tooltrial } from "../support/program.js";
import { toolOf } from "../support/scripted-judge.js";

const TOOLS = [
  toolOf("t0", "Lists the invoices of a customer."),
  toolOf("t1", "Sends an email to a colleague."),
  toolOf("t2", "Restarts a server."),
  toolOf("t3", "Stops a server."),
];
const CASES = [
  { prompt: "Show unpaid bills for Acme", expected: "t0" },
  { prompt: "Write Ann from my team that I am late", expected: "t1" },
  { prompt: "Reboot the web host", expected: "t2" },
  { prompt: "Who won the World Cup in 1998?", expected: "none" },
];

async function trialsOf(reference, tools, cases) {
  const judge = await openJudge(reference, { cache: false });
  const run = await evaluate({ surfaces: [{ name: "s", tools }], cases, judge, settings: { orders: 2 } });
  await judge.close();
  return run;
}
const recallOf = (run) => summarize(run).arms[0].metrics["recall@1"].value;

describe("with real models", () => {
  it("search finds tools that share no word with the request, and none for an everyday question", async () => {
    expect(recallOf(await trialsOf("search", TOOLS, CASES))).toBe(1);
    expect(recallOf(await trialsOf("bm25", TOOLS, CASES))).toBeLessThanOrEqual(0.5);
  });

  it("blend gives a case the same answer whatever other cases ran before it", async () => {
    const cases = ["Halt the server", "Bounce the server", "Is the server up?"].map((prompt) => ({
      id: prompt,
      prompt,
      expected: "t3",
    }));
    const [all, alone] = [
      await trialsOf("blend:tiny", TOOLS, cases),
      await trialsOf("blend:tiny", TOOLS, cases.slice(1, 2)),
    ];
    expect(alone.record.cost.tokensEvaluated).toBeGreaterThan(0);
    expect(alone.trials).toEqual([all.trials[1]]);
  });

  it("blend judges a surface longer than the model's context, and a second run loads nothing", async () => {
    const long = Array.from({ length: 40 }, (_, at) => toolOf(`garden_${at}`, "Waters the roses. ".repeat(60)));
    const suite = { surface: "tools.json", orders: 2, cases: [{ prompt: "Halt the server", expected: "t3" }] };
    const cwd = folder({ "tools.json": JSON.stringify([...TOOLS, ...long]), "s.yaml": JSON.stringify(suite) });
    const bench = (model) => tooltrial(["bench", "s.yaml", "--model", model, "--json"], { cwd });
    expect((await bench("tiny")).stderr).toMatch(/holds 8191.*blend/);
    const [first, second] = [
      JSON.parse((await bench("blend:tiny")).stdout),
      JSON.parse((await bench("blend:tiny")).stdout),
    ];
    expect(first.arms[0]).toMatchObject({ errors: 0, metrics: { "recall@3": { value: 1 } } });
    expect(second).toMatchObject({ arms: first.arms, cost: { tokensEvaluated: 0, cachedTrials: 1 } });
  });

  it.each([
    ["blend:", /names no model/],
    ["blend:openai:gpt", /needs the probabilities of a local model/],
  ])("refuses %s", async (reference, message) => {
    await expect(openJudge(reference)).rejects.toThrow(message);
  });
});
