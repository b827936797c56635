// Wording that sends a model to a tool that it cannot call, or a parameter that it cannot see.

import type { Pace } from "../../base/pace.js";
import { nearestName } from "../../base/suggest.js";
import { descriptionsIn } from "../../catalog/readable.js";
import type { JsonSchema } from "../../catalog/tool.js";
import { parametersOf } from "../../surface/find-parameter.js";
import { type Mention, mentionsIn, schemaWords } from "../../surface/mentions.js";
import { guesser, type LintFinding, type LintPlace } from "./finding.js";
import type { Subject } from "./subject.js";

export async function checkReferences(subject: Subject, breathe: Pace): Promise<LintFinding[]> {
  const { surface } = subject;
  const shown = surface.definitions().map((tool) => tool.name);
  const offered = new Set(shown);
  const provided = new Set(surface.catalog.tools().map((tool) => tool.name));
  const renamed = new Map(surface.tools().map((tool) => [tool.originalName, tool.definition.name]));
  const anyWords = schemaWords(surface.catalog.tools());
  const nameParts = new Set([...provided].flatMap((name) => name.split(/[_.-]/)));
  const endsOf = (name: string): string[] => [`${name.split(/[_.-]/)[0]}_`, `_${name.split(/[_.-]/).at(-1)}`];
  const nameEnds = new Set([...provided].flatMap(endsOf));

  const guess = guesser((name) => {
    // "update_issue" is three letters from "create_issue", and no misspelling of it.
    const sameStart = shown.filter((each) => each.startsWith(name.slice(0, 2)));
    return shown.find((each) => each.endsWith(`_${name}`)) ?? nearestName(name, sameStart);
  });

  const judge = (
    mention: Mention,
    ownWords: Set<string>,
  ): Pick<LintFinding, "rule" | "message" | "fix"> | undefined => {
    const { name, isQuoted, isRecommended, isCalledATool } = mention;
    if (offered.has(name) || (ownWords.has(name) && !isCalledATool)) return undefined;
    if (provided.has(name)) {
      // A tool named "search" is not meant each time that the word is used.
      if (/^[A-Za-z][a-z]*$/.test(name) && !isQuoted && !isCalledATool) return undefined;
      const newName = renamed.get(name);
      if (newName)
        return { rule: "renamed-tool", message: `"${name}", which the set renames.`, fix: `Write "${newName}".` };
      const fix = "Offer that tool too, or reword this in a set.";
      return { rule: "hidden-tool", message: `"${name}", which the filter hides.`, fix };
    }
    const looksLikeOurs = name.includes("_") && name.split("_").some((part) => nameParts.has(part));
    // "Use x_y" may as well point to a field of the result, unless it begins or ends as a tool's name does.
    const isBuiltAlike = endsOf(name).some((end) => nameEnds.has(end));
    if (!looksLikeOurs || !(isCalledATool || (isRecommended && isBuiltAlike && !anyWords.has(name)))) return undefined;
    const meant = guess(name);
    const fix = meant ? `Did you mean "${meant}"?` : "Name the tool that does this now, or drop the advice.";
    return { rule: "absent-tool", message: `"${name}", and there is no such tool.`, fix };
  };

  const schemas = new Map(surface.catalog.tools().map(({ name, inputSchema }) => [name, inputSchema]));
  const checkHidden = (tool: Subject["tools"][number]): LintFinding[] => {
    const [had, has] = [schemas.get(tool.originalName), tool.definition.inputSchema].map(
      (schema) => new Set(parametersOf(schema).map(([path]) => path)),
    );
    return mentionsIn(tool.definition.description ?? "").flatMap(({ name, isQuoted, isCalledAParameter }) => {
      if (!had?.has(name) || has?.has(name) || !(isQuoted || isCalledAParameter || /[_A-Z-]/.test(name))) return [];
      const message = `the description refers to the parameter "${name}", which the set hides.`;
      const fix = "Reword the description, or show the parameter.";
      return { rule: "hidden-parameter", severity: "warning", place: subject.placeOfWording(tool), message, fix };
    });
  };

  /** Only what is plainly called a parameter counts, and not one of another tool that the text names. */
  const checkAbsent = (tool: Subject["tools"][number]): LintFinding[] => {
    const { name: own, description = "", inputSchema } = tool.definition;
    const mentions = mentionsIn(description);
    const concerned = [tool.originalName, ...mentions.map(({ name }) => name)].flatMap(
      (name) => schemas.get(name) ?? [],
    );
    const known = schemaWords([...new Set(concerned)].map((each) => ({ name: "", inputSchema: each as JsonSchema })));
    const called = [...description.matchAll(/["'`](\w+)["'`] (?:parameter|argument|param)\b/g)];
    const examples = [...description.matchAll(/(?<![\w.-])([\w.-]+)\(([^()]{0,500})\)/g)].flatMap(
      ([, name, args = ""]) => (name === own ? args.replace(/"[^"]*"|'[^']*'/g, "") : []),
    );
    const given = examples.flatMap((each) => [...each.matchAll(/(?:^|,)\s*(\w+)\s*=/g)]);
    const takesAny = Boolean(inputSchema.additionalProperties);
    return [
      ...new Set([...called, ...given].flatMap(([, name = ""]) => (known.has(name) || takesAny ? [] : name))),
    ].map((name) => {
      const meant = nearestName(name, Object.keys(inputSchema.properties ?? {}));
      const [message, fix] = [
        `the description refers to the parameter "${name}", which the schema lacks.`,
        meant ? `Did you mean "${meant}"?` : "Add it to the schema, or drop the advice.",
      ];
      return { rule: "absent-parameter", severity: "warning", place: subject.placeOfWording(tool), message, fix };
    });
  };

  const check = (what: string, texts: string[], place: LintPlace, ownWords: Set<string>): LintFinding[] =>
    texts.flatMap(mentionsIn).flatMap((mention) => {
      const fault = judge(mention, ownWords);
      if (!fault) return [];
      return { rule: fault.rule, severity: "warning", place, message: `${what} to ${fault.message}`, fix: fault.fix };
    });

  const findings = check("the instructions refer", [surface.instructions() ?? ""], subject.placeOfWhole, new Set());
  for (const tool of subject.tools) {
    await breathe();
    const { description, inputSchema } = tool.definition;
    const ownWords = schemaWords([tool.definition]);
    findings.push(
      ...check("the description refers", [description ?? ""], subject.placeOfWording(tool), ownWords),
      ...check("a parameter refers", descriptionsIn(inputSchema), subject.placeOfTool(tool), ownWords),
      ...checkHidden(tool),
      ...checkAbsent(tool),
    );
  }
  return findings;
}
