// The text of the suite and of the blank set that `init` writes.

import { join } from "node:path";
import type { JsonObject } from "../base/values.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { isInside, relativePosix } from "../files/confine.js";
import { PACKAGE_ROOT } from "../files/locations.js";
import { loadYaml } from "../files/yaml.js";
import { HOST_IDS, ownToolNames } from "../judges/hosts.js";
import { AGENT, SEARCH_JUDGES } from "../judges/references.js";
import { parametersOf } from "../surface/find-parameter.js";
import { ORIGINAL } from "../surface/set.js";
import { toJson } from "../text/escape.js";

export interface SuiteParts {
  name: string;
  folder: string;
  cwd: string;
  /** The keys that reach the live server; absent when the suite reads the snapshot. */
  live?: JsonObject;
  /** These three are paths from the suite. */
  snapshot: string;
  descriptions: string;
  cases: string;
  set: string;
  tools: readonly ToolDefinition[];
  /** Other servers, as entries of `rivals`. */
  rivals: JsonObject[];
}

function yaml(keys: JsonObject): string {
  const { Document, visit } = loadYaml();
  const document = new Document(keys);
  visit(document, {
    Seq(_key, list) {
      list.flow = true;
    },
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false }).trimEnd();
}

/** Only a package that is installed in the project has a path that holds in every clone. */
function schemaLine({ folder, cwd }: SuiteParts): string {
  const schema = join(PACKAGE_ROOT, "schemas", "suite.schema.json");
  return isInside(cwd, schema) ? `# yaml-language-server: $schema=${relativePosix(folder, schema)}\n` : "";
}

export function suiteFile(parts: SuiteParts): string {
  const { name, live, snapshot, descriptions, set, cases } = parts;
  const source = live
    ? `# To run without the server, put "surface: ${snapshot}" in place of this block.\n${yaml(live)}`
    : `# To follow the live server, put "server: [its, command]" or "mcp-config: <file>" in place of this line.\n${yaml({ surface: snapshot })}`;
  const taken = HOST_IDS.flatMap(ownToolNames).some((own) => parts.tools.some((tool) => tool.name === own));
  const entries = [
    ...(taken ? [] : [`{ host: ${HOST_IDS[0]} } # The host's own tools compete with yours.`]),
    ...parts.rivals.map((each) => toJson(each)),
  ];
  const rivals = entries.length ? `rivals:\n${entries.map((each) => `  - ${each}\n`).join("")}` : "";
  return `${schemaLine(parts)}${yaml({ name })} # What hosts call the server. Their searches read it.

${source}

${yaml({ descriptions })}
${yaml({ sets: [ORIGINAL, set] })} # The first is the baseline.
# Does your agent choose the tool, and will each host's search find it? It answers once, and is replayed.
models: [${[AGENT, ...SEARCH_JUDGES].join(", ")}]
${rivals}${yaml({ cases })}
`;
}

function blankFile(comment: string, data: object): string {
  // Unfolded, so that the text can be copied into the body as it stands.
  return `---\n${comment}\n${loadYaml().stringify(data, { lineWidth: 0, doubleQuotedAsJSON: true, nullStr: "" })}---\n`;
}

/** A tool's file that shows the present text and changes nothing, so that it hides no later edit to the source. */
export function toolFile(tool: ToolDefinition): string {
  const parameters = parametersOf(tool.inputSchema).map(
    ([name, { description }]) => [name, { original: description ?? "", description: null }] as const,
  );
  return blankFile(
    "# Write the new description below the closing dashes. Whatever stays blank keeps the server's text.\n" +
      '# Leave "original" as it is: you are warned when the server\'s text no longer matches it.',
    { original: tool.description ?? "", parameters: parameters.length ? new Map(parameters) : undefined },
  );
}

export function setHeaderFile(instructions: string | undefined): string {
  return blankFile("# Text below the closing dashes replaces the server's instructions.", {
    original: instructions ?? "",
  });
}
