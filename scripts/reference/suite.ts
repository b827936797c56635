import { join } from "node:path";
import { PACKAGE_ROOT } from "../../src/files/locations.js";
import { readText } from "../../src/files/text.js";
import { EXPECTED, PROMPT } from "../../src/suite/case-keys.js";
import { code, codes, page, prose, table } from "./markdown.js";

/** The keywords that the page shows. */
interface Schema {
  $ref?: string;
  description?: string;
  default?: unknown;
  properties?: Record<string, Schema>;
  items?: Schema;
  additionalProperties?: Schema;
  definitions?: Record<string, Schema>;
}

export async function suiteReference(): Promise<string> {
  const root: Schema = JSON.parse(readText(join(PACKAGE_ROOT, "schemas", "suite.schema.json")));
  const resolve = (schema: Schema = {}): Schema => ({
    ...root.definitions?.[schema.$ref?.replace("#/definitions/", "") ?? ""],
    ...schema,
  });
  const section = (title: string, { description, properties = {} }: Schema): string[] => {
    const rows = Object.entries(properties).map(([key, value]) => {
      const { description: meaning, default: preset } = resolve(value);
      return [code(key), prose(meaning) + (preset === undefined ? "" : ` By default ${code(JSON.stringify(preset))}.`)];
    });
    return [`## ${title}`, prose(description), table(["Key", "Meaning"], rows)];
  };
  const entries = Object.entries(root.properties ?? {}).flatMap(([key, { items, additionalProperties }]) => {
    const entry = resolve(items?.properties || items?.$ref ? items : additionalProperties);
    return entry.properties ? section(`An entry of ${code(key)}`, entry) : [];
  });
  const otherNames = Object.entries({ prompt: PROMPT, expected: EXPECTED }).map(([field, { clear, vague }]) => [
    code(field),
    codes(clear),
    codes(vague),
  ]);
  return page("Suite keys", "`schemas/suite.schema.json`, which editors can use for completion", [
    `For that, begin a suite with ${code("# yaml-language-server: $schema=<package folder>/schemas/suite.schema.json")}.`,
    ...section("The suite", root),
    ...entries,
    "## Other projects' names",
    "A file may hold a list of cases, JSON Lines, or one list of cases under any key, such as `testCases`.",
    "Where a case lacks our name for a field, these stand for it, whatever their case, spaces and underscores.",
    table(["Field", "Also read from", "Failing those"], otherNames),
  ]);
}
