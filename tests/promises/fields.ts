/** Each field's path and type. Values may move between releases, as when a statistic is improved. */
export function fieldsOf(value, path = "") {
  if (value === null) return [];
  if (typeof value !== "object") return [`${path}: ${typeof value}`];
  return Object.entries(value).flatMap(([key, each]) => fieldsOf(each, `${path}/${Array.isArray(value) ? "*" : key}`));
}
