type Optional<Value> = Value | null | undefined;

export type Contributor = { github_username: string } | { code: string };

export interface Attribute {
  oifma_id: string;
  name: string;
  type: "choice" | "numeric";
  description?: Optional<string>;
}

/** What the tools use of a `*.fm.json` file. */
export interface FindingModel {
  filename: string;
  oifm_id: string;
  name: string;
  description: string;
  synonyms: string[];
  tags: string[];
  contributors: Contributor[];
  attributes: Attribute[];
}

/** Runs are not merged and ends are not trimmed: `a (b)` gives `a__b_`. */
export function slugOf(name: string): string {
  return name.replace(/[^A-Za-z0-9]/gu, "_").toLowerCase();
}

export function contributorName(contributor: Contributor): string {
  return "github_username" in contributor ? contributor.github_username : contributor.code;
}
