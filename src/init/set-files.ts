import { isObject } from "../base/values.js";
import type { JsonSchema, ToolDefinition } from "../catalog/tool.js";
import { loadYaml } from "../files/yaml.js";

function blankFile(comment: string, data: object): string {
  // Unfolded, so that the text can be copied into the body as it stands.
  return `---\n${comment}\n${loadYaml().stringify(data, { lineWidth: 0, doubleQuotedAsJSON: true, nullStr: "" })}---\n`;
}

/** Every parameter that a set can reword, nested ones by their dotted path. */
export function parametersOf(schema: JsonSchema | undefined, prefix = ""): [string, JsonSchema][] {
  return Object.entries(isObject(schema?.properties) ? schema.properties : {}).flatMap(([name, parameter]) => {
    if (!isObject(parameter)) return [];
    const inner = isObject(parameter.items) ? parameter.items : parameter;
    const nested = name.includes(".") ? [] : parametersOf(inner, `${prefix}${name}.`);
    return [[prefix + name, parameter], ...nested];
  });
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
