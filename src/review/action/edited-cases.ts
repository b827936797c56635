import { isUserError } from "../../base/errors.js";
import { loadSuite } from "../../suite/load.js";
import { counted, listed } from "../../text/format.js";
import { tryGit } from "./base.js";

function filesOfCases(suite: string): string[] {
  try {
    return loadSuite(suite).caseFiles ?? [];
  } catch (error) {
    // The benchmark says what is wrong with the suite.
    if (isUserError(error)) return [];
    throw error;
  }
}

/** A change can pass a gate by editing the cases or the suite, so a reviewer is told of such edits. */
export function editedCases(suite: string, base: string): string | undefined {
  const edits = [...new Set([suite, ...filesOfCases(suite)])].flatMap((file) => {
    const [, added, removed] = /^(\S+)\t(\S+)/.exec(tryGit("diff", "--numstat", base, "--", file) ?? "") ?? [];
    if (added === undefined) return [];
    return added === "-" ? file : `${file} (${counted(Number(added), "line")} added, ${removed} removed)`;
  });
  return edits.length
    ? `This change edits the cases or their suite, which can make a gate pass. Review ${listed(edits)}.`
    : undefined;
}
