// What a run will spend, and what it did, in words.

import type { JudgeForecast } from "../bench/forecast.js";
import type { Warning } from "../bench/results.js";
import type { Usage } from "../models/spending.js";
import { oneLine, toJson } from "../text/escape.js";
import { counted, whole } from "../text/format.js";
import { folded } from "../text/tables.js";

export const FORECAST_SCHEMA = "tooltrial/forecast/v1";

export interface ForecastOptions {
  maxRequests?: number;
  dryRun?: boolean;
}

export function forecastSentence(forecast: JudgeForecast, { maxRequests, dryRun }: ForecastOptions): string {
  const { model, paid, trials, cachedTrials, requests, mostRequests, tokens } = forecast;
  if (forecast.sheets === 0) return `${model} has answers for its ${counted(trials, "trial")}, and needs no sheet.`;
  if (cachedTrials === trials)
    return `${model} has its ${counted(trials, "trial")} in the cache, and needs no request.`;
  const due =
    counted(trials - cachedTrials, "trial") +
    (cachedTrials ? ` (${whole(cachedTrials)} more ${forecast.sheets ? "are answered" : "in the cache"})` : "");
  const lead = `${model} ${dryRun ? "would" : "will"} ${forecast.writes ? `write up to ${counted(trials, "text")}` : `run ${due}`}`;
  const onSheets = forecast.sheets ? ` on ${counted(forecast.sheets, "sheet")}` : "";
  if (onSheets && !paid) return `${lead}${onSheets}, which hold ${counted(tokens, "token")}, for your agent to answer.`;
  if (!paid)
    return `${lead} on this machine${tokens ? `, reading up to about ${counted(tokens, "token")}` : ""}, with no request.`;
  if (mostRequests === 0) return `${lead}, with no request.`;
  const most = mostRequests > requests ? ` (at most ${whole(mostRequests)}, retries aside)` : "";
  const stop =
    maxRequests !== undefined && maxRequests < mostRequests
      ? ` The run stops at ${counted(maxRequests, "request")}.`
      : "";
  return `${lead}${onSheets}: about ${counted(requests, "request")}${most} and ${counted(tokens, "input token")}, which may cost money or quota.${stop}`;
}

/** What `--dry-run` prints. */
export function renderForecasts(
  forecasts: JudgeForecast[],
  { json, width, maxRequests, warnings }: ForecastOptions & { json?: boolean; width?: number; warnings?: Warning[] },
): string {
  if (json) return `${toJson({ schema: FORECAST_SCHEMA, models: forecasts, warnings }, 2)}\n`;
  const sentences = forecasts.map((each) => forecastSentence(each, { maxRequests, dryRun: true }));
  const warned = (warnings ?? []).map(({ message }) => `Warning: ${oneLine(message)}`);
  return [...sentences, ...warned, "This was a dry run, and no model was asked."]
    .map((each) => folded(each, width))
    .join("");
}

export function usageSentence(usage: Usage & { model: string }): string {
  const { model, requests, inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens } = usage;
  const cache = [
    cacheReadTokens && `${whole(cacheReadTokens)} read from the service's cache`,
    cacheWriteTokens && `${whole(cacheWriteTokens)} written to ${cacheReadTokens ? "it" : "the service's cache"}`,
  ].filter(Boolean);
  const input = counted(inputTokens, "input token") + (cache.length ? ` (${cache.join(", ")})` : "");
  return `${model} used ${counted(requests, "request")}, ${input} and ${counted(outputTokens, "output token")}.`;
}
