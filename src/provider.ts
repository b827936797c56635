// `tooltrial/provider`: what a provider of your own builds on. Keep it light: models and the MCP client stay behind loaders.

export {
  /** @deprecated This general helper is no part of the provider contract. */
  codeOf,
  isRefusal,
  /** @deprecated This general helper is no part of the provider contract. */
  messageOf,
  type Place,
  Refusal,
  UserError,
} from "./base/errors.js";
export { createLimit, type Limit } from "./base/limit.js";
export { suggestName } from "./base/suggest.js";
export {
  /** @deprecated This general helper is no part of the provider contract. */
  compareText,
  /** @deprecated This general helper is no part of the provider contract. */
  isObject,
  type JsonObject,
} from "./base/values.js";
export {
  CallTimeout,
  /** @deprecated This general helper is no part of the provider contract. */
  settlesWithin,
} from "./catalog/ceiling.js";
export { defineProvider, defineTool, type Tool } from "./catalog/define.js";
export type {
  CallContext,
  ComponentHealth,
  Logger,
  Progress,
  ProviderHost,
  ProviderOption,
  ProviderOptionValues,
  ProviderPlugin,
  ToolProvider,
} from "./catalog/provider.js";
export { RpcError } from "./catalog/relay.js";
export { type ContentBlock, errorResult, structuredResult, type ToolResult, textResult } from "./catalog/results.js";
export type { JsonSchema, ToolAnnotations, ToolDefinition } from "./catalog/tool.js";
export { writeAtomic } from "./files/atomic.js";
export {
  confine,
  isInside,
  realFolder,
  /** @deprecated Use `relative` of `node:path`. */
  relativePosix,
} from "./files/confine.js";
export {
  /** @deprecated Use `JSON.parse`. */
  parseJson,
  /** @deprecated Use `createHash` of `node:crypto`. */
  sha256,
} from "./files/json.js";
export {
  /** @deprecated Read `tooltrial/package.json`. */
  APP_VERSION,
  cacheFolder,
} from "./files/locations.js";
export { importOptional, type OptionalPackage } from "./files/optional.js";
export {
  decodeText,
  /** @deprecated `decodeText` and `readText` need no encoding. */
  detectEncoding,
  readText,
} from "./files/text.js";
export {
  /** @deprecated Import a YAML parser of your own. */
  loadYaml,
} from "./files/yaml.js";
export type { LocalChat, Message, Reply } from "./models/chat.js";
export type { Embedder, EmbedderOptions, EmbedOptions } from "./models/embeddings/embedder.js";
export {
  checkModelReference,
  countTokens,
  downloadFile,
  modelThreads,
  openChat,
  openEmbedder,
  resolveWhisperModel,
} from "./models/loaders.js";
export type { DownloadProgress, ModelOptions } from "./models/options.js";
export type { Download } from "./models/store/download.js";
export { Bm25Index, type SearchHit, type SearchOptions } from "./retrieval/bm25-index.js";
export { type FusionOptions, fuseRankings } from "./retrieval/fusion.js";
export { type Neighbour, nearest } from "./retrieval/vectors.js";
export { type WordOptions, words } from "./retrieval/words.js";
