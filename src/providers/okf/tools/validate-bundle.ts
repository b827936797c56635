import { checkBundle } from "../validation/bundle.js";
import { OKF_VERSION, type Severity } from "../validation/finding.js";
import { type OkfTool, okfTool } from "./define.js";
import { paragraphs } from "./format.js";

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
    const findings = await checkBundle(bundle);
    const count = (wanted: Severity): number => findings.filter(({ severity }) => severity === wanted).length;
    const counts = `${count("error")} error(s), ${count("warning")} warning(s), ${count("info")} info.`;
    const verdict = `${count("error") === 0 ? "✓" : "✗ not"} conformant with OKF v${OKF_VERSION}`;
    return paragraphs(
      findings.map(({ severity, path, message }) => `[${severity}] ${path}: ${message}`).join("\n"),
      `${bundle.concepts.size} concept(s); ${counts}\n${verdict}`,
    );
  },
);
