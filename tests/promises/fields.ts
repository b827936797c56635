import { expect } from "vitest";

/** Each field's path and type. Values may move between releases, as when a statistic is improved. */
function fieldsOf(value, path = "") {
  if (value === null) return [];
  if (typeof value !== "object") return [`${path}: ${typeof value}`];
  return Object.entries(value).flatMap(([key, each]) => fieldsOf(each, `${path}/${Array.isArray(value) ? "*" : key}`));
}

/** The changelog tells what to read in its place. */
const WITHDRAWN = /\/tokenChange: |^\/attempts\/\*\/(round|gain|seconds): |^\/cuts\/\*\/(copies|instruction): /;

export function expectEveryField(now, sample) {
  const fields = new Set(fieldsOf(now));
  expect(fieldsOf(sample).filter((field) => !fields.has(field) && !WITHDRAWN.test(field))).toEqual([]);
  expect(now.schema).toBe(sample.schema);
}
