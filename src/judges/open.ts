import { UserError } from "../base/errors.js";
import { nearestName } from "../base/suggest.js";
import { guessAtHub, NAMED_MODELS, namesModel } from "../models/store/reference.js";
import type { FullJudge } from "./judge.js";
import { EVERY_JUDGE, FAMILIES, familyOf, type JudgeOptions, LOCAL } from "./references.js";

/** The judge that a reference names. A local model is fetched if need be, but its weights are not loaded. */
export async function openJudge(reference: string, options: JudgeOptions = {}): Promise<FullJudge> {
  const family = familyOf(reference) ?? (namesModel(reference, options.baseDir) ? LOCAL : undefined);
  if (!family) {
    const plainForms = FAMILIES.flatMap(({ forms }) => forms).filter((form) => /^[\w-]+$/.test(form));
    const nearest = nearestName(reference, [...plainForms, ...NAMED_MODELS.keys()]);
    const guess = nearest ? ` Did you mean "${nearest}"?` : guessAtHub(reference);
    throw new UserError(`There is no judge "${reference}".${guess} Name ${EVERY_JUDGE}.`);
  }
  const model = family.pattern.exec(reference)?.[1]?.trim();
  if (model === "")
    throw new UserError(`"${reference}" names no model. Name one after the colon, or leave the colon out.`);
  return family.open(reference, model, options);
}
