import { COMPUTATION_TYPE, inlineCode, parametersOf } from "../bundle/computation.js";
import type { Concept } from "../bundle/concept.js";
import { mappingOf, mappingsOf, textOf } from "../bundle/document.js";
import { footnoteLabels, headings } from "../bundle/markdown.js";
import { isGiven } from "./frontmatter.js";
import { quoted } from "./violation.js";

const CUSTOMARY_HEADINGS = { "# Examples": /\bexamples?\b/i, "# Schema": /\bschemas?\b/i };

export function* computationWarnings(concept: Concept): Generator<string> {
  if (concept.type !== COMPUTATION_TYPE) return;
  const { runtime, computation, executor, attester } = concept.data;
  if (!textOf(runtime)) yield 'the computation has no "runtime".';
  for (const [index, { name }] of parametersOf(concept).entries()) {
    if (!textOf(name)) yield `"parameters[${index}]" has no "name".`;
  }
  const [inline, file] = [inlineCode(concept.body), textOf(computation)];
  if (!inline && !file) yield 'the computation has no code. Put a block under "# Computation", or name a file.';
  if (inline && file) yield "the computation has both inline code and a file, and the file wins. Remove one.";
  const { receipt } = mappingOf(executor);
  if (isGiven(receipt) && !Array.isArray(receipt)) yield '"executor.receipt" must be a list.';
  if (isGiven(attester) && !textOf(mappingOf(attester).resource)) yield '"attester.resource" is empty.';
}

export function* bodyWarnings({ yaml, data, body }: Concept): Generator<string> {
  if (yaml === undefined && /^\s+---[ \t]*\n/.test(body)) {
    yield 'the opening "---" is not at the very top, so the frontmatter is read as text. Remove what precedes it.';
  }
  const found = headings(body);
  if (found.includes("# Citations")) yield 'a "# Citations" list is from v0.1. Use "sources".';
  for (const [customary, mention] of Object.entries(CUSTOMARY_HEADINGS)) {
    const near = found.includes(customary) ? undefined : found.find((heading) => mention.test(heading));
    if (near) yield `the heading ${quoted(near)} is customarily "${customary}".`;
  }
  const ids = new Set(mappingsOf(data.sources).map(({ id }) => textOf(id)));
  for (const label of footnoteLabels(body)) {
    if (!ids.has(label)) yield `the footnote [^${label}] matches no "id" in "sources".`;
  }
}
