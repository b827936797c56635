// The public API. Whatever is exported here keeps working in every later release.

export type { Episode, Run, RunRecord, Trial } from "./bench/run.js";
export { type RunOptions, runSuite } from "./bench/runner.js";
export { loadSuite, type SuiteOverrides } from "./bench/suite/load.js";
export type { Suite } from "./bench/suite/suite.js";
export { type Bridge, createBridge } from "./bridge/bridge.js";
export { type Catalog, type CatalogOptions, openCatalog } from "./catalog/catalog.js";
export { defineProvider, defineTool, type Tool } from "./catalog/define.js";
export type { CallOptions, CallReport, Outcome } from "./catalog/dispatch.js";
export { Refusal, UserError } from "./catalog/errors.js";
export type { CallContext, Logger, ProviderPlugin, ToolProvider } from "./catalog/provider.js";
export { errorResult, structuredResult, type ToolResult, textResult } from "./catalog/results.js";
export type { JsonSchema, ToolDefinition } from "./catalog/tool.js";
export { type Connection, type ConnectionOptions, connectSurface } from "./mcp/connection.js";
export { createSurfacePage, type SurfacePageOptions } from "./mcp/http/page.js";
export { type HttpOptions, type HttpServer, serveHttp } from "./mcp/http/server.js";
export { type WithSetOptions, withSet } from "./mcp/with-set.js";
export { type WorkspaceOptions, workspaceProvider } from "./providers/workspace/plugin.js";
export { openSurface, type SurfaceChoice } from "./sources/open.js";
export type { CallEvent, Caller, Correlation } from "./surface/call-event.js";
export { loadSet, type SetChoice } from "./surface/load-set.js";
export { applySet, type SurfaceTool } from "./surface/reword.js";
export { readSavedSurface, type SavedSurface, savedSurfaceProvider } from "./surface/saved.js";
export type { DescriptionSet, SetProblem } from "./surface/set.js";
export { formatSnapshot, type Snapshot, takeSnapshot } from "./surface/snapshot.js";
export { createSurface, type Surface, type SurfaceOptions } from "./surface/surface.js";
export type { SpoolRecord } from "./telemetry/record.js";
export { openSpool, type Spool, type SpoolOptions } from "./telemetry/spool.js";
