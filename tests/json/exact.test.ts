import fc from "fast-check";
import { expect, it } from "vitest";
import {
  copyExact,
  endOfValue,
  formatMessage,
  merged,
  parseExact,
  stringifyExact,
  withMissing,
} from "../../src/json/exact.js";
import { olderResult } from "../../src/mcp/hosts/older-shapes.js";

const parseMessage = (text) => parseExact(text, { keepsParts: true });
const number = fc.stringMatching(/^-?(0|[1-9]\d{0,30})(\.\d{1,25})?([eE][+-]?\d{1,3})?$/);
const text = fc
  .oneof(fc.string({ unit: "grapheme" }), fc.stringMatching(/^["\\{}[\],:\d. ]*$/))
  .map((each) => JSON.stringify(each));
// A key that looks like an index would be moved first, in a part that is written anew.
const key = fc.oneof(
  text.map((each) => `"k${each.slice(1)}`),
  fc.constant('"__proto__"'),
);
const objectOf = (value) =>
  fc
    .uniqueArray(fc.tuple(key, value), { selector: ([name]) => name, maxLength: 4 })
    .map((members) => `{${members.map((member) => member.join(":"))}}`);
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(number, text, fc.constantFrom("null", "true")),
    fc.array(tie("json"), { maxLength: 4 }).map((items) => `[${items}]`),
    objectOf(tie("json")),
  ),
}));

it("reads what JSON.parse reads, and writes each number with its digits, from a copy too", () => {
  fc.assert(
    fc.property(objectOf(json), (written) => {
      const value = parseExact(written);
      expect(value).toStrictEqual(JSON.parse(written));
      for (const each of [value, merged(value, {}), merged({}, value), copyExact(value)]) {
        expect([stringifyExact(each), formatMessage(each)]).toEqual([written, written]);
      }
      expect(endOfValue(`${written}}"`, 0)).toBe(written.length);
    }),
    { numRuns: 300 },
  );
});

it("writes a number that has been replaced as it now is", () => {
  expect(stringifyExact(merged(parseExact('{"a":1.0,"b":2.0}'), { a: 1 }))).toBe('{"a":1,"b":2.0}');
  expect(stringifyExact(Object.assign(parseExact('{"a":1.0}'), { a: 3 }))).toBe('{"a":3}');
});

it("keeps the very text of a result and of arguments, on one line, and adds to it", () => {
  const kept = '{"2": "\\u00e9", "1": 1}';
  const { result, params } = parseMessage(`{"result":\r\n${kept.replace(" ", " \n")},"params":{"arguments":${kept}}}`);
  expect(formatMessage({ result, params: { ...params } })).toBe(`{"result":${kept},"params":{"arguments":${kept}}}`);
  expect(formatMessage(withMissing(result, { 1: 0, more: true }))).toBe(kept.replace("}", ',"more":true}'));
  expect(formatMessage(withMissing(parseMessage('{"a":{ }}').a, { b: 1 }))).toBe('{"b":1}');
});

it("passes on the member that it read, where a key is repeated", () => {
  for (const again of ["params", "p\\u0061rams"]) {
    const { params } = parseMessage(`{"params":{"name":"hidden","n":1.0},"${again}":{"name":"shown","n":1}}`);
    expect(formatMessage({ params })).toBe('{"params":{"name":"shown","n":1}}');
  }
  expect(stringifyExact(parseExact('{"a":{"b":[1.0]},"a":null,"c":1.0,"c":1}'))).toBe('{"a":null,"c":1}');
});

it("writes what JSON.stringify writes, of a value that it did not read", () => {
  const value = fc.anything({ withDate: true, withSparseArray: true, withNullPrototype: true });
  fc.assert(
    fc.property(value, fc.nat(3), (each, indent) => {
      expect(stringifyExact({ each }, indent)).toBe(JSON.stringify({ each }, null, indent));
    }),
    { numRuns: 300 },
  );
});

it("keeps a large result's digits, whole or taken apart", () => {
  const numbers = `[${Array(20_000).fill("1.0")}]`;
  const { result } = parseMessage(`{"result":{"structuredContent":${numbers}}}`);
  expect(formatMessage({ result: withMissing(result, { more: 1 }) })).toContain(numbers);
  expect(formatMessage({ result: olderResult(result) })).toContain(`{"result":${numbers}}`);
});
