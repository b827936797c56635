import { expect, test } from "vitest";
import { bundleOf, concept } from "../../support/okf.js";

const validate = async (files) => (await bundleOf(files)).text("validate_bundle");
const withKeys = (extra, body = "") => ({ "a.md": concept("A", body, extra) });
const CODE = "# Computation\n```\nx\n```\n";
const computation = (extra, body = CODE) => ({
  "a.md": `---\ntype: Attested Computation\ntitle: A\ndescription: B\ntags: [a]\n${extra}\n---\n${body}`,
  "q.sql": "",
});

test("a clean bundle has no findings", async () => {
  const sources = "sources: [{id: s, resource: all queries of the last year}, {resource: /b.md}]\nunknown: key";
  const files = {
    "a.md": concept("A", "A claim.[^s]", `${sources}\ngenerated: {by: tool/1.0, at: 2026-01-01T00:00:00+01:00}`),
    "b.md": computation("runtime: dbt")["a.md"],
    "index.md": '---\nokf_version: "0.2"\n---\n# Note\n\n* [A](a.md) - About it.\n',
    "log.md": "---\ntype: Log\n---\n## 2026-01-01\n* x\n",
  };
  expect(await validate(files)).toBe("2 concept(s); 0 error(s), 0 warning(s), 0 info.\n✓ conformant with OKF v0.2\n");
});

test.each([
  ["never closed", { "a.md": "---\ntype: T\n" }],
  ["not valid YAML", { "a.md": "---\ntype: [\n---\n" }],
  ["not a mapping", { "a.md": "---\n- a\n---\n" }],
  ["no concept id", { "a b.md": concept("A") }],
  ['no "type"', { "a.md": "text" }],
  ["not valid UTF-8", { "a.md": Buffer.from(concept("é"), "latin1") }],
  ["larger than the limit", { "a.md": Buffer.alloc(17 << 20, "a") }],
  ["only the root index", { "d/index.md": "---\n---\n" }],
  ['Remove "title"', { "index.md": "---\ntitle: x\n---\n" }],
  ["never closed", { "index.md": "---\n" }],
  ["line 2 is not a date", { "log.md": "# Log\n## Monday\n" }],
])("error: %s", async (message, files) => {
  expect(await validate(files)).toMatch(new RegExp(`^\\[error\\] .*${message}[^]* 1 error\\(s\\).*\n✗ not conformant`));
});

test.each([
  ['"tags" is missing', { "a.md": concept("A").replace("[a]", "a") }],
  ['"generated" has no "by"', withKeys("generated: {}")],
  ["malformed actor", withKeys("verified: [{by: someone}]")],
  ['"verified" must list', withKeys("verified: yes")],
  ['"sources" must list', withKeys("sources: text")],
  ['has no "resource"', withKeys("sources: [{id: a}]")],
  ["status .* is unknown", withKeys("status: [draft]")],
  ["no time of day", withKeys("stale_after: 2999-01-01")],
  ["no offset", withKeys("usage_window: {from: 2026-01-01T10:00:00}")],
  ["not spelled as ISO", withKeys("stale_after: 2999-01-01 10:00:00Z")],
  ["not a readable timestamp", withKeys("sources: [{resource: a.md, last_modified: 2026-02-30T00:00:00Z}]")],
  ["stale since 2020-01-01", withKeys("stale_after: 2020-01-01T00:00:00Z")],
  ['"timestamp" is from v0.1', withKeys("timestamp: 2020-01-01T00:00:00Z")],
  ["Citations", withKeys("", "# Citations\n")],
  ["footnote", withKeys("", "Claim.[^x]")],
  ['customarily "# Examples"', withKeys("", "## Example queries")],
  ["is missing", withKeys("sources: [{resource: ./gone.md}]")],
  ["is unsafe", withKeys("sources: [{resource: 'C:\\a.md'}]")],
  ['no "runtime"', computation("")],
  ['no "name"', computation("runtime: r\nparameters: [{type: int}]")],
  ["no code", computation("runtime: r", "")],
  ["both inline code and a file", computation("runtime: r\ncomputation: q.sql")],
  ["must be a list", computation("runtime: r\nexecutor: {receipt: id}")],
  ['"attester.resource" is empty', computation("runtime: r\nattester: {}")],
  ['"okf_version" is "0.3"', { "index.md": "---\nokf_version: 0.3\n---\n" }],
  ["has no link", { "index.md": "* text\n" }],
  ["omits its description", { ...withKeys(""), "index.md": "* [A](a.md)\n" }],
  ["not portable", { "aux.md": concept("A") }],
])("warning: %s", async (message, files) => {
  const only = `^\\[warning\\] .*${message}.*\n\n.* 0 error\\(s\\), 1 warning\\(s\\).*\n✓ conformant`;
  expect(await validate(files)).toMatch(new RegExp(only));
});

test("findings come in order: files left out, concepts, indexes, logs, broken links", async () => {
  const report = await validate({
    "a.md": concept("A", "[x](x.md)", "status: odd"),
    "index.md": "* text",
    "log.md": "## x",
    "z.md": "---\n",
  });
  expect(report.match(/^\[.*?md/gm)).toEqual([
    "[error] z.md",
    "[warning] a.md",
    "[warning] index.md",
    "[error] log.md",
    "[info] a.md",
  ]);
});

test("frontmatter below a blank line is pointed out", async () => {
  expect(await validate({ "a.md": `\n${concept("A")}` })).toContain("not at the very top");
});

test("a flood of warnings is cut, and hides neither an error nor the true count", async () => {
  const notes = Array.from({ length: 250 }, (_, n) => `[^${n}]`).join(" ");
  const report = await validate({ "a.md": concept("A", notes), "log.md": "## x" });
  expect(report.match(/^\[warning\]/gm)).toHaveLength(200);
  expect(report).toMatch(/\[error\] log\.md.*\n… and 50 more.*\n\n.* 250 warning/);
});
