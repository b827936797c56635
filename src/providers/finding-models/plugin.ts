import { suggestName } from "../../base/suggest.js";
import { checkModelReference } from "../../models/store/reference.js";
import { defineProvider, type ProviderPlugin, UserError } from "../../provider.js";
import { openLibrary } from "./library.js";
import { SEARCH_MODES, type SearchMode, VectorSearch } from "./search.js";
import { chooseSource } from "./sources.js";
import { countFindingModels, getFindingModel, searchFindingModels } from "./tools.js";

interface Options {
  "finding-models"?: string;
  "search-mode"?: string;
  "embedding-model"?: string;
  "embedding-dimensions"?: number;
  "base-url"?: string;
}

function readMode(name = "hybrid"): SearchMode {
  const mode = SEARCH_MODES.find((known) => known === name);
  if (!mode) throw new UserError(`There is no --search-mode "${name}". ${suggestName(name, SEARCH_MODES)}`);
  return mode;
}

const plugin: ProviderPlugin = {
  name: "finding-models",
  options: {
    "finding-models": {
      type: "path",
      description:
        "A folder with *.fm.json files directly in it, or a DuckDB index (default FINDINGMODEL_DB_PATH, or the published index)",
    },
    "search-mode": { type: "string", description: `One of ${SEARCH_MODES.join(", ")} (default hybrid)` },
    "embedding-model": {
      type: "model",
      description:
        "A .gguf file, hf:owner/repo, or openai:<model>, which is sent the queries and the models' text (default all-MiniLM-L6-v2)",
    },
    "embedding-dimensions": { type: "number", description: "The length of vector to ask an openai: model for" },
    "base-url": { type: "string", description: "The server of an openai: model (default OPENAI_BASE_URL)" },
  },
  async create(options: Options, host) {
    const { "embedding-model": model, "embedding-dimensions": dimensions, "base-url": baseUrl } = options;
    const mode = readMode(options["search-mode"]);
    const source = chooseSource(options["finding-models"], host);
    if (model && !model.startsWith("openai:")) await checkModelReference(model, "gguf", host.cwd);
    if (dimensions !== undefined && !(Number.isInteger(dimensions) && dimensions > 0)) {
      throw new UserError("--embedding-dimensions takes a whole number above 0.");
    }
    const vectors = new VectorSearch({ model, dimensions, baseUrl, log: host.log });
    const library = openLibrary(source, vectors, mode, host.log);
    return defineProvider({
      name: "finding-models",
      scope: source.path,
      tools: [searchFindingModels, getFindingModel, countFindingModels].map((tool) => tool(library)),
      health: library.health,
      close: library.close,
    });
  },
};

export default plugin;
