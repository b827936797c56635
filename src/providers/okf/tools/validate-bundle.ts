import { oneLine } from "../bundle/concept.js";
import { checkBundle } from "../validation/bundle.js";
import { OKF_VERSION, type Severity, type Violation } from "../validation/violation.js";
import { type OkfTool, okfTool } from "./define.js";
import { paragraphs } from "./format.js";

/** Hosts cut a long result at its end, where the verdict is. The cap is by severity, so warnings never hide an error. */
const MAX_OF_A_SEVERITY = 200;

function formatViolations(violations: Violation[]): string {
  const seen = { error: 0, warning: 0, info: 0 };
  const shown = violations.filter(({ severity }) => seen[severity]++ < MAX_OF_A_SEVERITY);
  const lines = shown.map(({ severity, path, message }) => `[${severity}] ${oneLine(path)}: ${oneLine(message)}`);
  const rest = violations.length - shown.length;
  return [...lines, ...(rest > 0 ? [`… and ${rest} more. Mend these and validate again.`] : [])].join("\n");
}

export const validateBundle: OkfTool = okfTool(
  {
    name: "okf_validate_bundle",
    title: "Validate the bundle",
    description:
      "Check the whole bundle against the Open Knowledge Format v0.2. Returns each error and warning with its " +
      "file, and whether the bundle conforms.",
  },
  async (_args, store) => {
    const bundle = await store.read();
    const violations = await checkBundle(bundle);
    const count = (wanted: Severity): number => violations.filter(({ severity }) => severity === wanted).length;
    const counts = `${count("error")} error(s), ${count("warning")} warning(s), ${count("info")} info.`;
    const verdict = `${count("error") === 0 ? "✓" : "✗ not"} conformant with OKF v${OKF_VERSION}`;
    return paragraphs(formatViolations(violations), `${bundle.concepts.size} concept(s); ${counts}\n${verdict}`);
  },
);
