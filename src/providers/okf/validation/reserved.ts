import { messageOf } from "../../../base/errors.js";
import type { Bundle } from "../bundle/bundle.js";
import { type OkfDocument, parseDocument, textOf } from "../bundle/document.js";
import { linkedId } from "../bundle/ids.js";
import { parseLog } from "../bundle/log.js";
import { bullets } from "../bundle/markdown.js";
import { isDay } from "../bundle/timestamps.js";
import { OKF_VERSION, quoted, type Violation, violations } from "./violation.js";

function* indexErrors(path: string, { yaml, data }: OkfDocument): Generator<string> {
  if (path !== "index.md") {
    if (yaml !== undefined) yield "only the root index may have frontmatter. Remove it.";
    return;
  }
  for (const key of Object.keys(data)) {
    if (key !== "okf_version") yield `the root index may have no key but "okf_version". Remove ${quoted(key)}.`;
  }
}

function* indexWarnings(bundle: Bundle, path: string, { data, body }: OkfDocument): Generator<string> {
  if (path === "index.md" && data.okf_version !== undefined && textOf(data.okf_version) !== OKF_VERSION) {
    yield `"okf_version" is ${quoted(data.okf_version)}. The bundle is read as ${OKF_VERSION}.`;
  }
  for (const { line, link } of bullets(body)) {
    const concept = bundle.concepts.get(linkedId(path, link?.target ?? "") ?? "");
    if (!link) yield `the entry ${quoted(line)} has no link.`;
    else if (concept?.description && !/[^\s:–—-]/.test(link.after))
      yield `the entry for ${concept.id} omits its description.`;
  }
}

export function checkIndex(bundle: Bundle, path: string, text: string): Violation[] {
  let document: OkfDocument;
  try {
    document = parseDocument(text);
  } catch (error) {
    return violations("error", path, [messageOf(error)]);
  }
  return [
    ...violations("error", path, indexErrors(path, document)),
    ...violations("warning", path, indexWarnings(bundle, path, document)),
  ];
}

export function checkLog(path: string, text: string): Violation[] {
  const errors = parseLog(text)
    .filter(({ heading }) => !isDay(heading))
    .map(({ heading, line }) => `the heading ${quoted(heading)} on line ${line + 1} is not a date. Use YYYY-MM-DD.`);
  return violations("error", path, errors);
}
