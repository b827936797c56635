import { describe, expect, it } from "vitest";
import { escapeHtml, escapeMarkdown, markdownBlock, markdownCode, shorten } from "../../src/text/escape.js";
import { markdownTable, terminalTable } from "../../src/text/tables.js";

describe("users' text", () => {
  it("makes no HTML", () => {
    expect(escapeHtml(`<a b="c" d='&'>`)).toBe("&lt;a b=&quot;c&quot; d=&#39;&amp;&#39;&gt;");
  });

  it.each([
    ["a | b\nc", "a \\| b c"],
    ["[x](y) *z* `c` _d_ <b>", "\\[x\\](y) \\*z\\* \\`c\\` \\_d\\_ &lt;b&gt;"],
    ["# title", "\\# title"],
    ["- item", "\\- item"],
    ["-3.5", "-3.5"],
    ["1. item", "1\\. item"],
    ["_www.example.com _@team", "\\_www&#8288;.example.com \\_@&#8288;team"],
    ["@team #12", "@&#8288;team #&#8288;12"],
    ["https://example.com www.example.com", "https:&#8288;//example.com www&#8288;.example.com"],
    ["recall@1 of rt_read_file, +3.5", "recall@1 of rt_read_file, +3.5"],
  ])("makes no Markdown of %j", (text, escaped) => {
    expect(escapeMarkdown(text)).toBe(escaped);
  });

  it("cannot close a code span or a block", () => {
    expect(markdownCode("`a|b", { inTable: true })).toBe("`` `a\\|b ``");
    expect(markdownBlock("```\nx", "diff")).toBe("````diff\n```\nx\n````");
  });

  it("is never cut inside a character", () => {
    expect(shorten("ab😀cd", 4)).toBe("ab…");
  });
});

describe("tables", () => {
  const rows = [
    ["set", "n"],
    ["検索", "5"],
    ["\x1b[2J", "100"],
  ];

  it("align wide characters in a terminal, and show escapes without obeying them", () => {
    expect(terminalTable(rows)).toBe("set          n\n検索         5\n\\u001b[2J  100\n");
  });

  it("align numbers right in Markdown", () => {
    expect(markdownTable(rows.slice(0, 2))).toBe("| set | n |\n| --- | ---: |\n| 検索 | 5 |\n");
  });
});
