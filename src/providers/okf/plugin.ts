import { dirname, join, resolve } from "node:path";
import { realFolder } from "../../files/confine.js";
import { readBytes, showText } from "../../files/text.js";
import { defineProvider, type ProviderHost, type ProviderPlugin, UserError } from "../../provider.js";
import { BundleStore } from "./bundle/bundle.js";
import { parseDocument } from "./bundle/document.js";
import { MAX_FILE_BYTES } from "./bundle/files.js";
import { browse, getComputation, graph, readConcept } from "./tools/read.js";
import { audit, changesSince, validateBundle } from "./tools/review.js";
import { search } from "./tools/search.js";
import { appendLog, regenerateIndexes, writeConcept } from "./tools/write.js";

/** Whether the folder's `index.md` has an `okf_version`. */
function isMarked(folder: string): boolean {
  try {
    const { text } = showText(readBytes(join(folder, "index.md"), MAX_FILE_BYTES));
    const version = parseDocument(text).data.okf_version;
    return version === null || (version !== undefined && typeof version !== "object");
  } catch {
    return false;
  }
}

function discover(folder: string): string | undefined {
  const found = [folder, join(folder, "knowledge")].find(isMarked);
  return found ?? (dirname(folder) === folder ? undefined : discover(dirname(folder)));
}

/** The bundle's real path: the flag, then the variable, then the nearest folder whose index has `okf_version`. */
function locateBundle(flag: string | undefined, { cwd, env }: ProviderHost): string {
  for (const [origin, value] of Object.entries({ "--bundle": flag, OKF_BUNDLE_ROOT: env.OKF_BUNDLE_ROOT })) {
    if (value?.trim()) return realFolder(resolve(cwd, value.trim()), origin);
  }
  const found = discover(cwd);
  if (found) return realFolder(found, "--bundle");
  throw new UserError(
    `No OKF bundle was found at or above ${cwd}. Give --bundle <folder>, set OKF_BUNDLE_ROOT, ` +
      `or put okf_version: "0.2" in the front matter of the bundle's index.md.`,
  );
}

const READ_TOOLS = [readConcept, browse, graph, search, audit, validateBundle, changesSince, getComputation];
const WRITE_TOOLS = [writeConcept, appendLog, regenerateIndexes];

function isOn(value: string | undefined): boolean {
  return /^(1|true|yes|on)$/i.test(value?.trim() ?? "");
}

const plugin: ProviderPlugin = {
  name: "okf",
  options: {
    // Not a `path`, because the value is trimmed before it is resolved.
    bundle: { type: "string", description: "The bundle's folder (default OKF_BUNDLE_ROOT, or else a marked bundle)" },
  },
  create(options, host) {
    const store = new BundleStore(locateBundle(options.bundle as string | undefined, host), host.log);
    // A bundle's text is untrusted and a model acts on what it reads, so writing is opt-in.
    const writable = isOn(host.env.OKF_MCP_WRITABLE) && !isOn(host.env.OKF_MCP_READONLY);
    const tools = [...READ_TOOLS, ...(writable ? WRITE_TOOLS : [])].map((tool) => tool(store));
    return defineProvider({ name: "okf", scope: store.root, tools, close: () => store.settled() });
  },
};

export default plugin;
