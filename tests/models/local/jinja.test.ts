import { describe, expect, it } from "vitest";
import { compileJinja } from "../../../src/models/local/jinja.js";

const VARIABLES = { schema: { items: { on: true }, get: [null, 1.5, "it's", "a\n\"b'\\"] } };

/** Each text is what Python's jinja2 renders. */
const CASES = [
  ["{{ schema }}", `{'items': {'on': True}, 'get': [None, 1.5, "it's", 'a\\n"b\\'\\\\']}`],
  ["{{ false }} {{ none }} {{ absent }}|{{ 'is ' ~ true ~ absent }} {{ ['a']|string }}", "False None |is True ['a']"],
  ["{{ schema['items']|tojson }}", '{"on": true}'],
  ["{% for key, _ in schema.items() %}{{ key }} {% endfor %}{{ schema.get('absent', 7) }}", "items get 7"],
  [
    "{% set d = {512: 'b', 64: 'a'} %}{% for k, v in d|dictsort %}{{ k + 1 }}{{ v }}{% endfor %}{{ d[64] }}",
    "65a513ba",
  ],
  [
    "{% for k, v in {2: 'b'}.items() %}{{ k * 2 }}{% endfor %}{% for k, v in {3: 'c'}|items %}{{ k * 2 }}{% endfor %}",
    "46",
  ],
  ["{{ schema[absent] is defined }} {{ schema[['a']] is defined }}", "False False"],
  ["{{ '<a{}>{{{}}}'.format('x', 2) }} {{ '{1}{0}'.format('a', 'b') }}", "<ax>{2} ba"],
  ["{{ '\\n a\\n'.strip('\\n') }}|{{ 'xax'.lstrip('x') }}|{{ 'xax'.rstrip('x') }}|{{ ' a '.strip() }}", " a|ax|xa|a"],
  ["{{ 'aaa'.replace(*['a', 'b', 2]) }}", "bba"],
  ["{% set l = [1, 2] %}{% set _ = l.append(3) %}{{ l.pop(0) }}{{ l.pop() }}{{ l }}", "13[2]"],
  ["{% set l = [[1], [2]] %}{{ l.pop()|length }}{{ l|length }}", "11"],
  ["{{ [2, 1, 3]|min }}{{ [2, 3, 1]|max }}", "13"],
  ["{{ absent|length }}{{ absent|trim }}{{ absent|list }}{{ none|selectattr('a')|list }}", "0[][]"],
  ["{% for each in absent if each %}a{% else %}b{% endfor %}{% for k, v in absent|items %}c{% endfor %}", "b"],
  ["{{ absent is iterable }} {{ schema is not iterable }} {{ 1 is iterable }}", "True False False"],
  ["{% for a, b in [(1, 2)] %}{{ a + b }}{% endfor %}", "3"],
  ["{{ range(2)|list }}{{ range(3, 0, -2)|list }}{{ range(2, 1)|list }}", "[0, 1][3, 1][]"],
];

describe("Jinja", () => {
  it.each(CASES)("renders %s as Python does", (source, text) => {
    expect(compileJinja(source)(VARIABLES)).toBe(text);
  });

  it("keeps nothing from one rendering for the next", () => {
    const fill = compileJinja(
      "{% set _ = given.append(1) %}{% set own = [] %}{% set _ = own.append(1) %}{{ given + own }}",
    );
    const variables = { given: [0] };
    expect([fill(variables), fill(variables)]).toEqual(["[0, 1, 1]", "[0, 1, 1]"]);
  });

  it("throws what a template raises", () => {
    expect(() => compileJinja("{{ raise_exception('No tools.') }}")({})).toThrow("No tools.");
  });
});
