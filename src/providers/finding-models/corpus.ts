import { messageOf } from "../../base/errors.js";
import { pace } from "../../base/pace.js";
import { compareText } from "../../base/values.js";
import { loadModelParser } from "./file-format.js";
import { contributorName, type FindingModel, slugOf } from "./model.js";

/** One `*.fm.json` file, in a folder or inside an index. */
export interface CorpusFile {
  filename: string;
  /** How a message names it. */
  label: string;
  read(): string;
}

export interface Counts {
  finding_models: number;
  people: number;
  organizations: number;
}

/** Finding models with distinct ids, names and slugs. */
export class Corpus {
  readonly byId = new Map<string, FindingModel>();
  readonly #byName = new Map<string, FindingModel>();
  readonly #bySlug = new Map<string, FindingModel>();
  readonly #bySynonym = new Map<string, FindingModel[]>();
  readonly #byAttribute = new Map<string, FindingModel>();

  /** Adds a model, or else says what it clashes with. */
  add(model: FindingModel): string | undefined {
    const keys: [string, Map<string, FindingModel>, string][] = [
      ["id", this.byId, model.oifm_id],
      ["name", this.#byName, model.name.toLowerCase()],
      ["slug", this.#bySlug, slugOf(model.name)],
    ];
    const attributeIds = new Set<string>();
    for (const { oifma_id } of model.attributes) {
      if (attributeIds.has(oifma_id)) return `the attribute id "${oifma_id}" is used twice`;
      attributeIds.add(oifma_id);
      keys.push(["attribute id", this.#byAttribute, oifma_id]);
    }
    for (const [kind, owners, key] of keys) {
      if (owners.has(key)) return `the ${kind} "${key}" is already that of ${owners.get(key)?.filename}`;
    }
    for (const [, owners, key] of keys) owners.set(key, model);
    for (const synonym of new Set(model.synonyms.map((each) => each.toLowerCase()))) {
      this.#bySynonym.set(synonym, [...(this.#bySynonym.get(synonym) ?? []), model]);
    }
    return undefined;
  }

  /** By id, then name, then slug, then synonym. Only a synonym can name several. */
  named(identifier: string): FindingModel[] {
    const lower = identifier.toLowerCase();
    const one = this.byId.get(identifier) ?? this.#byName.get(lower) ?? this.#bySlug.get(slugOf(identifier));
    return one ? [one] : (this.#bySynonym.get(lower) ?? []);
  }

  counts(): Counts {
    const contributors = [...this.byId.values()].flatMap((model) => model.contributors);
    const distinct = (key: string): number =>
      new Set(contributors.filter((each) => key in each).map(contributorName)).size;
    return { finding_models: this.byId.size, people: distinct("github_username"), organizations: distinct("code") };
  }
}

/** Reads files in order of name. One that is invalid, or clashes with an earlier one, is left out with a reason. */
export async function readCorpus(files: CorpusFile[]): Promise<{ corpus: Corpus; leftOut: string[] }> {
  const parse = await loadModelParser();
  const corpus = new Corpus();
  const leftOut: string[] = [];
  const breathe = pace();
  for (const { filename, label, read } of files.toSorted((a, b) => compareText(a.filename, b.filename))) {
    try {
      const clash = corpus.add({ filename, ...parse(read(), label) });
      if (clash) leftOut.push(`${label}: ${clash}. Change one of the two.`);
    } catch (error) {
      leftOut.push(messageOf(error));
    }
    await breathe();
  }
  return { corpus, leftOut };
}
