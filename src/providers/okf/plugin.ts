import { defineProvider, type ProviderPlugin } from "../../provider.js";
import { locateBundle } from "./bundle/locate.js";
import { openStore } from "./bundle/store.js";
import { appendLog } from "./tools/append-log.js";
import { audit } from "./tools/audit.js";
import { browse } from "./tools/browse.js";
import { changesSince } from "./tools/changes-since.js";
import { getComputation } from "./tools/get-computation.js";
import { graph } from "./tools/graph.js";
import { readConcept } from "./tools/read-concept.js";
import { regenerateIndexes } from "./tools/regenerate-indexes.js";
import { search } from "./tools/search.js";
import { validateBundle } from "./tools/validate-bundle.js";
import { writeConcept } from "./tools/write-concept.js";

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
    const store = openStore(locateBundle(options.bundle as string | undefined, host), host.log);
    // A bundle's text is untrusted and a model acts on what it reads, so writing is opt-in.
    const writable = isOn(host.env.OKF_MCP_WRITABLE) && !isOn(host.env.OKF_MCP_READONLY);
    const tools = [...READ_TOOLS, ...(writable ? WRITE_TOOLS : [])].map((tool) => tool(store));
    return defineProvider({ name: "okf", scope: store.root, tools, close: store.settled });
  },
};

export default plugin;
