import { isUserError } from "../../base/errors.js";
import { loadSuite } from "../../suite/load.js";
import type { Suite } from "../../suite/suite.js";
import { counted, listed } from "../../text/format.js";
import { tryGit } from "./base.js";

function readSuite(file: string): Suite | undefined {
  try {
    return loadSuite(file);
  } catch (error) {
    // The benchmark says what is wrong with the suite.
    if (isUserError(error)) return undefined;
    throw error;
  }
}

/** With the same tools on both sides, every answer is the baseline's, and no benchmark compares them with the base's. */
export function editedAnswers(suite: string, base: string): string | undefined {
  const folder = readSuite(suite)?.answers;
  const files = folder && tryGit("diff", "--name-only", base, "--", folder);
  return files
    ? `This change edits the baseline's answers and no tool, which can make a later gate pass. Review ${listed(files.split("\n"))}.`
    : undefined;
}

/** A change can pass a gate by editing the cases or the suite, so a reviewer is told of such edits. */
export function editedCases(suite: string, base: string): string | undefined {
  const edits = [...new Set([suite, ...(readSuite(suite)?.caseFiles ?? [])])].flatMap((file) => {
    const [, added, removed] = /^(\S+)\t(\S+)/.exec(tryGit("diff", "--numstat", base, "--", file) ?? "") ?? [];
    if (added === undefined) return [];
    return added === "-" ? file : `${file} (${counted(Number(added), "line")} added, ${removed} removed)`;
  });
  return edits.length
    ? `This change edits the cases or their suite, which can make a gate pass. Review ${listed(edits)}.`
    : undefined;
}
