import type { JsonObject } from "../../../provider.js";
import { type Concept, oneLine } from "./concept.js";
import { mappingOf, textsOf } from "./document.js";
import { closesFence, openingFence, proseLines } from "./markdown.js";

export const COMPUTATION_TYPE = "Attested Computation";
const INDENT = /^( {4}|\t)/;

export interface Code {
  language: string;
  text: string;
}

export function parametersOf({ data }: Concept): JsonObject[] {
  return Array.isArray(data.parameters) ? data.parameters.map(mappingOf) : [];
}

function takeWhile(lines: string[], holds: (line: string) => boolean): string[] {
  const end = lines.findIndex((line) => !holds(line));
  return end < 0 ? lines : lines.slice(0, end);
}

/** The fenced or indented block that is the first thing under `# Computation`. */
export function inlineCode(body: string): Code | undefined {
  const heading = proseLines(body).findIndex((line) => line.trim() === "# Computation");
  const lines = body.split("\n");
  const start = lines.findIndex((line, at) => at > heading && line.trim() !== "");
  const first = lines[start];
  if (heading < 0 || first === undefined) return undefined;

  const fence = openingFence(first);
  if (fence) {
    const code = takeWhile(lines.slice(start + 1), (line) => !closesFence(line, fence));
    return { language: first.trim().slice(fence.length).trim(), text: code.join("\n") };
  }
  if (!INDENT.test(first)) return undefined;
  const code = takeWhile(lines.slice(start), (line) => INDENT.test(line) || line.trim() === "");
  const unindented = code.map((line) => line.replace(INDENT, ""));
  return { language: "", text: unindented.join("\n").trimEnd() };
}

function formatParameter({ name, type, required }: JsonObject): string {
  const typed = oneLine(type) ? ` (${oneLine(type)})` : "";
  return `  - ${oneLine(name) ?? "(unnamed)"}${typed}${required === true ? " [required]" : ""}`;
}

export function formatContract(concept: Concept): string {
  const { runtime, computation, executor, attester } = concept.data;
  const parameters = parametersOf(concept).map(formatParameter);
  const receipt = textsOf(mappingOf(executor).receipt).map(oneLine);
  const evidence = receipt.length > 0 ? ` (receipt: ${receipt.join(", ")})` : "";
  return [
    "## Contract",
    `- runtime: ${oneLine(runtime) ?? "(none)"}`,
    parameters.length > 0 ? "- parameters:" : "- parameters: (none)",
    ...parameters,
    `- computation: ${oneLine(computation) ?? "(inline)"}`,
    `- executor: ${oneLine(mappingOf(executor).resource) ?? "(none)"}${evidence}`,
    `- attester: ${oneLine(mappingOf(attester).resource) ?? "(none)"}`,
  ].join("\n");
}
