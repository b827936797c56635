import { readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { type Pace, pace } from "../../base/pace.js";
import { isObject } from "../../base/values.js";
import { assertWalkable, descriptionsIn } from "../../catalog/readable.js";
import type { ToolDefinition } from "../../catalog/tool.js";
import { isWrapped } from "../../catalog/wrapped.js";
import { OfficialClient } from "../../mcp/client/official.js";
import { countTokens, surfaceTokens, toolTokens } from "../../models/tokens.js";
import { openSurface, type SurfaceChoice } from "../../sources/open.js";
import { compactSchema } from "../../surface/compact.js";
import { toolFileStem, toolFiles } from "../../surface/file-names.js";
import { parametersOf } from "../../surface/find-parameter.js";
import { parameterWordingFor } from "../../surface/reword.js";
import { EMPTY_SET_FIX, isEmptySet, ORIGINAL, type SetProblem, spoilsComparison } from "../../surface/set.js";
import type { Surface } from "../../surface/surface.js";
import { shorten } from "../../text/escape.js";
import { counted, listed, percent, whole } from "../../text/format.js";
import { checkPages, checkSpecification } from "./clients.js";
import {
  type LintFinding,
  type LintOptions,
  type LintReport,
  lintReport,
  type SetCosts,
  type ToolCost,
} from "./finding.js";
import { checkHosts } from "./hosts.js";
import { checkLookAlikes } from "./look-alikes.js";
import { checkReferences } from "./references.js";
import { checkSavedList, type SavedAt, type Subject, subjectOf } from "./subject.js";

/** Where a surface was read from, so that findings can name files. */
export interface Origin {
  saved?: SavedAt;
  setFolder?: string;
}

export function setFinding(problem: SetProblem): LintFinding {
  const { rule, place, message, fix } = problem;
  return { rule, severity: spoilsComparison(problem) ? "error" : "warning", place, message, fix };
}

/** An enum or a reference says something by itself. */
function isUnexplained(parameter: unknown): boolean {
  if (!isObject(parameter) || ["enum", "const", "$ref"].some((keyword) => keyword in parameter)) return false;
  return descriptionsIn(parameter).every((text) => !text.trim());
}

function checkMissing(subject: Subject): LintFinding[] {
  const files = toolFiles(subject.tools.map((tool) => tool.originalName));
  return subject.tools.flatMap((tool): LintFinding[] => {
    const { description, inputSchema } = tool.definition;
    const place = subject.placeOfTool(tool);
    const file = files.get(tool.originalName);
    const worded = parameterWordingFor({ ...tool.definition, name: tool.originalName }, subject.surface.set);
    const bare = Object.entries(inputSchema.properties ?? {}).flatMap(([name, schema]) =>
      isUnexplained(schema) && !worded.get(name)?.omitDescription && !description?.includes(name) ? `"${name}"` : [],
    );
    const findings: LintFinding[] = [];
    if (!description?.trim()) {
      const fix = `Say what it does and when to use it, in the server or in a set's ${file}.`;
      findings.push({
        rule: "missing-description",
        severity: "warning",
        place,
        message: "there is no description.",
        fix,
      });
    }
    if (bare.length > 0) {
      const message = `nothing says what ${listed(bare, 8)} ${bare.length > 1 ? "are" : "is"} for.`;
      const fix = `Add a description, in the server or under "parameters" in a set's ${file}.`;
      findings.push({ rule: "missing-parameter-description", severity: "warning", place, message, fix });
    }
    return findings;
  });
}

const LISTS_VALUES =
  /\b(?:(?:allowed|valid|possible|accepted|supported) (?:values|options)(?: are)?|one of):? *(["'`]?[\w./-]+["'`]?(?:(?:, (?:or |and )?| or | and | ?\| ?)["'`]?[\w./-]+["'`]?)+)(?=\s*(?:[.;()]|$))/im;

/** A host can check an enum, and a local model can be held to one. */
function checkProseValues({ tools, placeOfTool }: Subject): LintFinding[] {
  return tools.flatMap((tool) =>
    parametersOf(tool.definition.inputSchema).flatMap(([path, schema]): LintFinding[] => {
      const values = LISTS_VALUES.exec(String(schema.description).slice(0, 2000))?.[1];
      if (!values || /"(enum|const|pattern|\$ref|properties)":|"type":"(boolean|object)"/.test(JSON.stringify(schema)))
        return [];
      const message = `the values of "${path}" (${shorten(values.replace(/\.$/, ""), 80)}) are given only in its text.`;
      return [
        {
          rule: "values-in-prose",
          severity: "warning",
          place: placeOfTool(tool),
          message,
          fix: 'List them under "enum" in the schema.',
        },
      ];
    }),
  );
}

/** The tokens that a compact schema would save. */
export async function wasteIn(tool: ToolDefinition, originalName: string): Promise<number> {
  return (
    (await toolTokens(tool)) -
    (await toolTokens({ ...tool, inputSchema: compactSchema(tool.inputSchema, originalName) }))
  );
}

/** Less than this is not worth a set. */
const LEAST_WASTE = { tokens: 50, share: 0.05 };

async function checkWaste({ surface, tools, placeOfWhole: place }: Subject, breathe: Pace): Promise<LintFinding[]> {
  let saved = 0;
  for (const { definition, originalName } of tools) {
    await breathe();
    saved += await wasteIn(definition, originalName);
  }
  const total = await surfaceTokens(surface.definitions(), surface.instructions());
  if (saved < Math.max(LEAST_WASTE.tokens, LEAST_WASTE.share * total)) return [];
  const message = `${whole(saved)} of the surface's ${counted(total, "token")} (${percent(saved / total, 0)}) are parts of schemas that tell a model nothing, such as unused definitions and titles that repeat a name.`;
  const fix = 'Put "compact-schemas: true" in a set\'s _set.md. The schemas then accept the same calls.';
  return [{ rule: "schema-waste", severity: "warning", place, message, fix }];
}

/** Files that the set's reader passes over without a word. */
function checkSetFolder({ set, catalog }: Surface, folder: string | undefined): LintFinding[] {
  if (folder === undefined || set.name === ORIGINAL) return [];
  const stems = new Set(["_set", ...catalog.tools().map((tool) => toolFileStem(tool.name))]);
  const findings = readdirSync(folder, { withFileTypes: true }).flatMap((entry): LintFinding[] => {
    const stem = entry.name.replace(/(\.md)?\.(txt|markdown|mdx)$/i, "");
    if (entry.isDirectory() || /\.md$/i.test(entry.name) || !stems.has(stem)) return [];
    const [place, fix] = [{ file: join(folder, entry.name) }, `Rename it to ${stem}.md.`];
    return [{ rule: "unread-file", severity: "error", place, message: 'only ".md" files are read.', fix }];
  });
  if (findings.length > 0 || !isEmptySet(set)) return findings;
  const fix = EMPTY_SET_FIX;
  return [
    { rule: "empty-set", severity: "warning", place: { file: folder }, message: "this set changes nothing.", fix },
  ];
}

/** Every finding but the set's own problems. */
export async function checkSurface(surface: Surface, options: LintOptions, origin: Origin): Promise<LintFinding[]> {
  for (const tool of surface.catalog.tools()) assertWalkable(tool);
  const [subject, breathe] = [subjectOf(surface, origin.saved), pace(options.signal)];
  const { providers } = surface.catalog;
  // A server that speaks both eras has been listed in the older, which allows less.
  const { pages = [], isStateless = false } = providers.find(isWrapped)?.lastListing() ?? {};
  const client = new OfficialClient(isStateless);
  const refusals = checkPages(pages, client);
  for (const tool of surface.tools()) {
    await breathe();
    refusals.push(...checkSpecification(tool.definition, client, subject.placeOfTool(tool)));
  }
  return [
    ...checkSavedList(subject, origin.saved),
    ...checkSetFolder(surface, origin.setFolder),
    ...refusals,
    ...(await checkHosts(subject, options, breathe)),
    ...checkMissing(subject),
    ...checkProseValues(subject),
    ...(await checkWaste(subject, breathe)),
    ...(await checkReferences(subject, breathe)),
    ...(await checkLookAlikes(subject, breathe)),
  ];
}

export async function costsOf(surface: Surface, set: string, breathe: Pace): Promise<SetCosts> {
  const tools: ToolCost[] = [];
  for (const tool of surface.definitions()) {
    await breathe();
    const descriptionTokens = await countTokens(typeof tool.description === "string" ? tool.description : "");
    tools.push({ set, tool: tool.name, tokens: await toolTokens(tool), descriptionTokens });
  }
  const tokens = await surfaceTokens(surface.definitions(), surface.instructions());
  return { set, tokens, tools: tools.sort((a, b) => b.tokens - a.tokens) };
}

/** Opens a surface, checks it and its set, and closes it. No tool is called. */
export async function lintSurface(choice: SurfaceChoice, options: LintOptions = {}): Promise<LintReport> {
  const { baseDir, surface: location, descriptions, descriptionSet } = choice;
  const folder = descriptionSet === undefined ? descriptions : join(descriptions ?? "descriptions", descriptionSet);
  const surface = await openSurface(choice, { signal: options.signal });
  try {
    const findings = await checkSurface(surface, options, {
      saved: location === undefined ? undefined : { location, cwd: baseDir ?? "." },
      setFolder: folder && baseDir ? resolve(baseDir, folder) : folder,
    });
    return lintReport(
      [...surface.problems().map(setFinding), ...findings],
      [await costsOf(surface, surface.set.name, pace(options.signal))],
      options,
    );
  } finally {
    await surface.catalog.close();
  }
}
