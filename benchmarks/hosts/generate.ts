// Seeded servers and queries: mostly what authors and models write, and some of everything awkward.

import type { ToolDefinition } from "../../src/catalog/tool.js";
import type { SearchedServer } from "../../src/judges/host-search/rules.js";
import { createRandom } from "../../src/stats/random.js";

export interface Sample {
  server: SearchedServer;
  queries: string[];
}

const list = (words: string) => words.split(/\s+/);
const VERBS = list(`get list create update delete search find read write send fetch run stop move copy export archive
  assign merge query describe count upload cancel schedule generate analyze`);
const NOUNS =
  list(`issue comment user team file folder message channel event calendar invoice customer order table index
  database page project task label branch commit alert incident policy report status repository category address log`);
const PROSE = list(`the a an of to for with by in from and or if when not all this its is are you only it's don't
  returns returned returning creates created creating updates updated deleting deletion searches queries policies
  categories running generously generation analysis matching given existing new current recent specific optional id name
  details results metadata permissions owner date time limit filter sorted paginated available workspace account`);
const AWKWARD =
  list(`café naïve Zürich Straße 中文 日本 привет user’s user's e.g. v1.2 1,000 3.14 404 c++ C# .env $5 50%
  read-only built-in user_id pageSize HTTP URLs (optional) "quoted" \`code\` a/b key:value name@example.com
  https://example.com/docs — … ﬁle ＡＰＩ **bold** status, done. why? _private x2 +`);
const SERVERS = list("tracker acme-crm my_server DataHub files.v2 s search");

export function generate(seed: string, queryCount: number): Sample {
  const random = createRandom(seed);
  const pick = <T>(items: readonly T[]) => items[random.int(items.length)] as T;
  const chance = (share: number) => random.next() < share;
  const some = <T>(least: number, most: number, make: () => T) =>
    Array.from({ length: least + random.int(most - least + 1) }, make);
  const capital = (word: string) => word.charAt(0).toUpperCase() + word.slice(1);
  const word = () => pick(pick([PROSE, PROSE, PROSE, NOUNS, NOUNS, VERBS, chance(0.5) ? AWKWARD : NOUNS]));
  const sentence = () => `${capital(some(3, 12, word).join(" "))}${pick([". ", ". ", ".\n", "\n\n", ": ", "!"])}`;
  const prose = (least: number, most: number) => some(least, most, sentence).join("");
  const identifier = (parts: string[]) => {
    const joint = pick(["_", "_", "_", "-", ".", "__", "camel", "camel"]);
    return joint === "camel" ? parts.map((part, at) => (at ? capital(part) : part)).join("") : parts.join(joint);
  };
  const parameters = (nested: boolean): ToolDefinition["inputSchema"] => {
    const parameter = () =>
      nested && chance(0.2) ? parameters(false) : { type: "string", description: sentence(), enum: [pick(NOUNS)] };
    const named = some(0, 4, () => [identifier(some(1, 2, () => pick(NOUNS))), parameter()]);
    return { type: "object", properties: Object.fromEntries(named) };
  };

  const byName = new Map<string, ToolDefinition>();
  for (let count = 8 + random.int(70); byName.size < count; ) {
    const ending = chance(0.3) ? [pick([pick(NOUNS), "v2", "API", "3"])] : [];
    const name = identifier([pick(VERBS), pick(NOUNS) + pick(["", "", "s"]), ...ending]);
    // Names that differ only in punctuation collide once a host has made them safe, which is a matter for `lint`.
    byName.set(name.toLowerCase().replace(/\W/g, "_"), {
      name,
      title: chance(0.3) ? sentence() : undefined,
      description: chance(0.03) ? undefined : chance(0.08) ? prose(70, 130) : prose(1, 4),
      inputSchema: parameters(true),
      _meta: {
        "anthropic/searchHint": chance(0.2) ? sentence() : undefined,
        "anthropic/alwaysLoad": chance(0.05) || undefined,
      },
    });
  }
  const tools = [...byName.values()];
  const server = { name: pick(SERVERS), instructions: chance(0.6) ? prose(1, 12) : undefined, tools };

  const plain = () => [pick(VERBS), pick(NOUNS), ...some(0, 2, () => pick(pick([NOUNS, PROSE])))].join(" ");
  const fullName = () => `mcp__${server.name.replace(".", "_")}__${pick(tools).name.replaceAll(".", "_")}`;
  const kinds = [
    ...[plain, plain, plain, plain, sentence, word],
    () => some(2, 5, word).join(" "),
    () => `${pick(AWKWARD)} ${pick([pick(AWKWARD), pick(NOUNS)])}`,
    () => `${pick(["", "", "+"])}${pick(tools).name}${pick(["", "", ` ${word()}`])}`,
    () => `+${word()} ${pick(["", "", "+"])}${plain()}`,
    () => `${pick(["", "+"])}${server.name} ${plain()}`,
    () => pick([fullName(), fullName().slice(0, -1 - random.int(12)), `${fullName()} ${word()}`]),
    () => `${pick(NOUNS)} `.repeat(2) + plain().toUpperCase(),
    () => `${pick(NOUNS).slice(0, 4)} ${pick(VERBS)}${pick(["s", "ing", "ed"])}`,
  ];
  return { server, queries: Array.from({ length: queryCount }, () => pick(kinds)()) };
}
