import { type FindingModel, slugOf } from "../../src/providers/finding-models/corpus.js";
import { createRandom } from "../../src/stats/random.js";

const SEED = 1;
const TEST_QUERIES = 300;
const DEVELOPMENT_QUERIES = 600;

export interface SynonymQuery {
  query: string;
  /** The id of the one model that has this synonym. */
  owner: string;
}

export interface Splits {
  candidates: number;
  test: SynonymQuery[];
  /** For choosing settings. It shares no query, and no model, with `test`. */
  development: SynonymQuery[];
}

/** Seeded samples of the synonyms that have one owner and match no model's name or slug. */
export function splitSynonyms(models: FindingModel[]): Splits {
  const owners = new Map<string, Set<string>>();
  for (const { oifm_id, synonyms } of models) {
    for (const key of synonyms.map((synonym) => synonym.toLowerCase())) {
      owners.set(key, (owners.get(key) ?? new Set<string>()).add(oifm_id));
    }
  }
  const slugs = new Set(models.map(({ name }) => slugOf(name)));
  const candidates = [...owners].flatMap(([query, ids]) =>
    ids.size === 1 && !slugs.has(slugOf(query)) ? [...ids].map((owner) => ({ query, owner })) : [],
  );

  const shuffled = createRandom(SEED).shuffle(candidates);
  const test = shuffled.slice(0, TEST_QUERIES);
  const tested = new Set(test.map(({ owner }) => owner));
  const development = shuffled.filter(({ owner }) => !tested.has(owner)).slice(0, DEVELOPMENT_QUERIES);
  return { candidates: candidates.length, test, development };
}
