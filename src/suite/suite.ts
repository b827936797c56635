import type { Place } from "../base/errors.js";
import type { JsonObject } from "../base/values.js";
import type { Case } from "../bench/cases.js";
import type { Settings } from "../bench/plan.js";
import type { Warning } from "../bench/results.js";
import type { ToolDefinition } from "../catalog/tool.js";
import type { View } from "../judges/judge.js";
import type { SourceChoice } from "../sources/open.js";
import type { SetChoice } from "../surface/load-set.js";

/** An entry of a suite's `sets`. */
export interface SuiteSet {
  name: string;
  /** For wording that lives in a server's source: a snapshot file, or `<git ref>:<path>`. */
  surface?: string;
  /** A set that rewords that surface, as at the commit of `--base`. */
  wording?: SetChoice;
  place?: Place;
}

/** Which of a source's tools compete, and under what prefix. */
export type RivalChoice = { place: Place; tools?: string[]; prefix: string };
export type RivalEntry = { place: Place; tool: ToolDefinition } | (RivalChoice & { source: SourceChoice });

export interface ModelEntry {
  reference: string;
  /** Where a relative `.gguf` path starts. */
  baseDir: string;
  /** In reports. By default the reference. */
  name?: string;
  /** These replace the suite's, for this judge. */
  baseUrl?: string;
  view?: View;
  toolChoice?: Settings["toolChoice"];
  requestFields?: JsonObject;
  /** What a host calls the server. */
  serverName?: string;
}

/** A suite file, checked and with its defaults filled in. */
export interface Suite extends Omit<Settings, "shortlist" | "rivals" | "folders" | "offersNone" | "checkJudge"> {
  file: string;
  source: SourceChoice & { baseDir: string };
  tools?: string[];
  descriptions: string;
  /** The folders of the stored answers, and of the sheets that lack some. */
  answers: string;
  sheets: string;
  /** What tells its answers from another suite's in the same folder. */
  id: string;
  /** The model that answers sheets through the brief, in place of the name that it gives. */
  reader?: string;
  /** Where the baseline is from another commit: the folder of that commit's answers. */
  baseAnswers?: string;
  /** For a shipped suite: the folder of the answers that came with it. */
  shippedAnswers?: string;
  /** The first is the baseline. */
  sets: SuiteSet[];
  models: ModelEntry[];
  /** Judges that a command names besides. */
  writer?: ModelEntry;
  confirmer?: ModelEntry;
  baseUrl?: string;
  /** The hosts beyond loopback that `ANTHROPIC_API_KEY` may go to. No file can add one. */
  keyHosts: string[];
  shortlist?: number;
  rivals: RivalEntry[];
  cases: Case[];
  /** The files that `cases` names. */
  caseFiles: string[];
  warnings: Warning[];
  /** Where one of the suite's keys stands. */
  placeOf(key: string): Place;
}

/** What the command line's `--sets`, `--model` and the like put in place of a suite's own keys. */
export type SuiteOverrides = Partial<Pick<Suite, "view" | "toolChoice" | "orders" | "baseUrl" | "keyHosts">> & {
  sets?: string[];
  models?: string[];
  writer?: string;
  confirmer?: string;
  /** True when there need be no cases yet, nor their file. */
  drafting?: boolean;
};
