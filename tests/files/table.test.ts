import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parseTable } from "../../src/files/table.js";
import { formatCsv } from "../../src/text/csv.js";

function read(text, names = ["prompt", "expected"]) {
  const table = parseTable(text, "cases.csv", ["prompt"]);
  return table.rows.map((row) => [row.line, ...names.map((name) => table.column(name)(row))]);
}

describe("a table", () => {
  it.each([
    ["commas", "prompt,expected\nfind it,grep\n", 2],
    ["semicolons", "prompt;expected\nfind it;grep", 2],
    ["tabs and a last empty column", "prompt\texpected\t\nfind it\tgrep\t\n", 2],
    ["a sep= line", "sep=;\nprompt;expected\nfind it;grep\n", 3],
    ["a loose header", ' "Expected" , PROMPT \ngrep , "find it" \n', 2],
    ["titles and blank rows", 'Prompt\n"Cases, 5" wide\n,\nprompt,expected\n\n , \nfind it,grep\n,\n', 7],
    ["a repeated header", "prompt,expected\nprompt,expected\nfind it,grep\n", 3],
  ])("reads alike with %s", (_name, text, line) => {
    expect(read(text)).toEqual([[line, "find it", "grep"]]);
  });

  it("counts the lines inside a cell, and takes short rows and quotes inside words", () => {
    expect(read('prompt,expected\n"a,\nb",x\nsay "hi"\n')).toEqual([
      [2, "a,\nb", "x"],
      [4, 'say "hi"', ""],
    ]);
  });

  it.each([
    ["", "cases.csv: the file is empty"],
    ["PK\x03\x04", "cases.csv: this is a workbook"],
    ["question,expected\na,b\n", "cases.csv:1: there is no header row. The header row must name the column prompt"],
    ["prompt,expected\na,b\nwell, then,c\n", "cases.csv:3: this row has 3 cells, and the header 2"],
    ['prompt,expected\né,b\n"open,c\nd,e\n', "cases.csv:3: a quote is out of place or never closed"],
    ["prompt,Prompt\na,b\n", 'cases.csv:1: two columns are named "prompt"'],
  ])("refuses %j", (text, message) => {
    expect(() => read(text)).toThrow(message);
  });
});

describe("CSV that we write", () => {
  it("starts no text as a formula, and leaves numbers alone", () => {
    expect(formatCsv([["=1+1", "+a", "-b", "@c", "'=d", -2, true, undefined]])).toBe(
      "'=1+1,'+a,'-b,'@c,''=d,-2,true,\n",
    );
  });

  it("reads back unchanged", () => {
    const cell = fc.string({ unit: fc.constantFrom(..."a1 ,;|\t\n\"'=+-@é\u00a0😀") });
    fc.assert(
      fc.property(fc.array(fc.tuple(cell, cell)), (rows) => {
        const text = formatCsv([["id", "prompt", "expected"], ...rows.map((cells, index) => [index, ...cells])]);
        expect(read(text).map(([, ...cells]) => cells)).toEqual(rows);
      }),
      { numRuns: 500 },
    );
  });
});
