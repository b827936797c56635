const TOPICS = ["apple", "boat", "cello", "desert", "eagle", "fern", "glacier", "harbor"];

const tool = (name, description) => ({
  name,
  description,
  inputSchema: { type: "object", properties: { id: { type: "string", description: "Which one." } } },
});

/** Eight tools that `bm25` knows by their descriptions alone, and `wipe`, which no case expects. */
export const TOPIC_TOOLS = [
  ...TOPICS.map((topic, at) => tool(`t${at}`, `About ${topic}.`)),
  tool("wipe", "Erase all, for good."),
];

const rows = TOPICS.flatMap((topic, at) =>
  ["train", "test", "train", "test"].map(
    (split, copy) => `${split}-${at}-${copy},${topic} ${split}word${"abcd"[copy]},t${at},${split}\n`,
  ),
);

/** A suite that is adequate for any gate. Each case's id and prompt tell its split. */
export const topicSuite = (keys = {}) => ({
  "tools.json": JSON.stringify(TOPIC_TOOLS),
  "cases.csv": `id,prompt,expected,split\n${rows.join("")}`,
  "suite.yaml": JSON.stringify({
    surface: "tools.json",
    sets: ["original", "new"],
    models: ["bm25"],
    cases: "cases.csv",
    ...keys,
  }),
});
