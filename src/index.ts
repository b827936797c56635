// The public API. What the manual and the examples show of it keeps working in later releases.

export { Refusal, UserError } from "./base/errors.js";
export type { JudgeForecast } from "./bench/forecast.js";
export type { Settings } from "./bench/plan.js";
export type { Episode, Run, RunRecord, Trial } from "./bench/results.js";
export { type Bridge, createBridge } from "./bridge/bridge.js";
export { type Catalog, type CatalogOptions, openCatalog } from "./catalog/catalog.js";
export { defineProvider, defineTool, type Tool } from "./catalog/define.js";
export type { CallOptions, CallReport, Outcome } from "./catalog/dispatch.js";
export type { CallContext, Logger, ProviderPlugin, ToolProvider } from "./catalog/provider.js";
export { errorResult, structuredResult, type ToolResult, textResult } from "./catalog/results.js";
export type { JsonSchema, ToolDefinition } from "./catalog/tool.js";
export { cachedJudge } from "./judges/cached.js";
export type {
  Ahead,
  Batches,
  CallRequestOptions,
  Calls,
  Conduct,
  FreeCost,
  FullJudge,
  Judge,
  JudgeFacts,
  Meters,
  Move,
  Offer,
  PaidCost,
  Question,
  RankAllOptions,
  Ranking,
  RankOptions,
  Searches,
  Sheets,
  Traits,
  View,
  Writing,
} from "./judges/judge.js";
export type { JudgeOptions } from "./judges/references.js";
export { openJudge } from "./judges/references.js";
export { AnswersMissing, type Waiting } from "./judges/sheets/waiting.js";
export { type Connection, type ConnectionOptions, connectSurface } from "./mcp/connection.js";
export { createSurfacePage, type SurfacePageOptions } from "./mcp/http/page.js";
export { type HttpOptions, type HttpServer, serveHttp } from "./mcp/http/server.js";
export { type WithSetOptions, withSet } from "./mcp/with-set.js";
export { type WorkspaceOptions, workspaceProvider } from "./providers/workspace/plugin.js";
export { readRun } from "./report/read-run.js";
export { writeRun } from "./report/write-run.js";
export type { SurfaceChange, SurfaceDiff } from "./review/diff/change.js";
export { diffSurfaces } from "./review/diff/diff.js";
export type { LintFinding, LintOptions, LintReport } from "./review/lint/finding.js";
export { lintSuite } from "./review/lint/suite.js";
export { lintSurface } from "./review/lint/surface.js";
export { applyGates, type GateResult } from "./score/gate.js";
export type { Gates } from "./score/gate-terms.js";
export { type SummaryOptions, summarize } from "./score/summarize.js";
export type { Arm, Comparison, Summary } from "./score/summary.js";
export { openSurface, type SurfaceChoice } from "./sources/open.js";
export type { SpoolRecord } from "./spool/record.js";
export { openSpool, type Spool, type SpoolOptions } from "./spool/spool.js";
export { summarizeSpool, type TrafficSummary } from "./spool/traffic/summary.js";
export { type EvaluatedCase, type Evaluation, evaluate } from "./suite/in-memory.js";
export { loadSuite } from "./suite/load.js";
export { forecastSuite, type RunOptions, runSuite } from "./suite/run-suite.js";
export type { Suite, SuiteOverrides } from "./suite/suite.js";
export { loadSet, type SetChoice } from "./surface/load-set.js";
export { applySet, type SurfaceTool } from "./surface/reword.js";
export { readSavedSurface, type SavedSurface, savedSurfaceProvider } from "./surface/saved.js";
export type { DescriptionSet, SetProblem } from "./surface/set.js";
export { formatSnapshot, type Snapshot, takeSnapshot } from "./surface/snapshot.js";
export type { CallEvent, Caller, Correlation } from "./surface/surface.js";
export { createSurface, type Surface, type SurfaceOptions } from "./surface/surface.js";
