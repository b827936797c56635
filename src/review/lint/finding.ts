export const LINT_SCHEMA = "tooltrial/lint/v1";

/** A file and line where there is one to edit, and the tool, by the name shown, where the finding is about one. */
export interface LintPlace {
  file?: string;
  line?: number;
  tool?: string;
}

export interface LintFinding {
  rule: string;
  /** An error stops something from working as its author meant. A warning is for the author to weigh. */
  severity: "error" | "warning";
  place: LintPlace;
  message: string;
  fix: string;
}

export interface ToolCost {
  set: string;
  tool: string;
  /** Of its name, description and input schema. */
  tokens: number;
  descriptionTokens: number;
}

export interface SetCosts {
  set: string;
  /** Of the whole surface: every tool, and the server's instructions. */
  tokens: number;
  tools: ToolCost[];
}

export interface LintReport {
  schema: typeof LINT_SCHEMA;
  /** Errors first. */
  findings: LintFinding[];
  /** Set by set, the costliest first. */
  tools: ToolCost[];
  surfaces: Omit<SetCosts, "tools">[];
}

export interface LintOptions {
  /** Hosts whose limits are errors. With none named, every host's limits are warnings. */
  hosts?: readonly string[];
  /** The name that hosts know the server by, which they put before each tool's name. */
  serverName?: string;
  /** Rules to leave out, each as `rule` or `rule:tool`. */
  ignore?: readonly string[];
  signal?: AbortSignal;
}

/** Sets that share their wording share their findings, which are listed once. */
export function lintReport(findings: LintFinding[], costs: SetCosts[], { ignore = [] }: LintOptions): LintReport {
  const kept = findings.filter(
    ({ rule, place }) => !ignore.includes(rule) && !ignore.includes(`${rule}:${place.tool}`),
  );
  const distinct = [...new Map(kept.map((finding) => [JSON.stringify(finding), finding])).values()];
  const ordered = ["error", "warning"].flatMap((severity) => distinct.filter((each) => each.severity === severity));
  return {
    schema: LINT_SCHEMA,
    findings: ordered,
    tools: costs.flatMap(({ tools }) => tools),
    surfaces: costs.map(({ set, tokens }) => ({ set, tokens })),
  };
}

const MOST_GUESSES = 100;

/** Suggesting a spelling compares with every known name, so suggestions are cached and their number is capped. */
export function guesser(guess: (name: string) => string | undefined): (name: string) => string | undefined {
  const made = new Map<string, string | undefined>();
  return (name) => {
    if (!made.has(name) && made.size < MOST_GUESSES) made.set(name, guess(name));
    return made.get(name);
  };
}
