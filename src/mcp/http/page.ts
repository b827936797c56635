import { createHash } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { isObject } from "../../base/values.js";
import type { JsonSchema } from "../../catalog/tool.js";
import { type SnapshotTool, takeSnapshot } from "../../surface/snapshot.js";
import { formatProblem, type Surface } from "../../surface/surface.js";
import { escapeHtml } from "../../text/escape.js";
import { type Components, type Health, readHealth } from "./status.js";

const PAGE_STYLE = `
:root { color-scheme: light dark; --dim: #59636e; --line: #d1d9e0; --wash: #f6f8fa; --ok: #1a7f37; --bad: #b3261e; --link: #0969da; }
@media (prefers-color-scheme: dark) {
  :root { --dim: #9aa4af; --line: #3d444d; --wash: #1b2129; --ok: #56d364; --bad: #ff8a80; --link: #6cb6ff; }
}
body { font: 15px/1.5 system-ui, sans-serif; max-width: 58rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.5rem; margin: 0; }
h2 { font-size: 1.1rem; margin: 2rem 0 .5rem; }
h3 { font-size: 1rem; margin: 0; }
h3 code { font-size: 1.1em; font-weight: 700; }
p { margin: .4rem 0; }
a { color: var(--link); }
code, pre { font: .9em ui-monospace, monospace; }
pre { background: var(--wash); padding: .75rem; border-radius: 6px; white-space: pre-wrap; }
nav { display: flex; flex-wrap: wrap; gap: .2rem 1rem; }
article { border: 1px solid var(--line); border-radius: 8px; padding: 1rem; margin: 1rem 0; }
table { border-collapse: collapse; width: 100%; margin: .6rem 0; }
th, td { text-align: left; vertical-align: baseline; padding: .3rem 1rem .3rem 0; border-top: 1px solid var(--line); }
th { width: 30%; font-weight: 600; }
summary { cursor: pointer; }
.text { white-space: pre-wrap; }
.dim, summary { color: var(--dim); font-size: .9em; font-weight: 400; }
.ok { color: var(--ok); }
.degraded { color: var(--bad); }
`;

const HINTS = { readOnlyHint: "read-only", destructiveHint: "destructive", idempotentHint: "idempotent" } as const;

/** A wrapped server's fields may hold anything. */
function text(value: unknown): string {
  return escapeHtml(typeof value === "string" ? value.replaceAll("\r\n", "\n") : (JSON.stringify(value) ?? ""));
}

function notes(parts: unknown[]): string {
  return `<span class="dim">${parts.filter(Boolean).map(text).join(" · ")}</span>`;
}

function parameterTable(schema: JsonSchema | undefined): string {
  const required = Array.isArray(schema?.required) ? schema.required : [];
  const rows = Object.entries(schema?.properties ?? {}).map(([name, given]) => {
    const { type, description, default: fallback } = isObject(given) ? given : ({} as JsonSchema);
    const facts = [
      [type].flat().join(" or "),
      required.includes(name) && "required",
      fallback !== undefined && `default ${JSON.stringify(fallback)}`,
    ];
    return `<tr><th scope="row"><code>${text(name)}</code><br>${notes(facts)}</th><td class="text">${text(description)}</td></tr>`;
  });
  return rows.length > 0 ? `<table>${rows.join("")}</table>` : "";
}

function toolCard({ schemaHash: _hash, source, ...tool }: SnapshotTool, index: number): string {
  const hints = Object.entries(HINTS).map(([hint, word]) => tool.annotations?.[hint] === true && word);
  const origin = source.kind === "file" ? `Text from ${source.file}` : `The provider's own text: ${source.reason}`;
  return `<article id="tool-${index}">
<h3><code>${text(tool.name)}</code> ${notes([tool.title, ...hints])}</h3>
${notes([origin, source.originalName && `renamed from ${source.originalName}`])}
<p class="text">${tool.description ? text(tool.description) : "<em>No description.</em>"}</p>
${parameterTable(tool.inputSchema)}
<details><summary>As JSON</summary><pre>${text(JSON.stringify(tool, null, 2))}</pre></details>
</article>`;
}

function healthTable({ components }: Health): string {
  const rows = Object.entries(components).map(([name, { status, detail }]) => {
    const state = `<span class="${status === "ok" ? "ok" : "degraded"}">${text(status)}</span>`;
    return `<tr><th scope="row">${text(name)}</th><td>${state} ${notes([detail])}</td></tr>`;
  });
  return `<table>${rows.join("")}</table>`;
}

function renderSurfacePage(surface: Surface, health: Health): string {
  const { app, version, descriptionSet, descriptionsHash, instructions, tools } = takeSnapshot(surface);
  const warnings = surface.problems().map((problem) => `<li>${text(formatProblem(problem))}</li>`);
  const links = tools.map(({ name }, index) => `<a href="#tool-${index}"><code>${text(name)}</code></a>`);
  const when = `${new Date().toISOString().slice(0, 19).replace("T", " ")} UTC`;
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Surface: ${text(descriptionSet)}</title>
<style>${PAGE_STYLE}</style>
</head>
<body>
<main>
<h1>Surface with the set “${text(descriptionSet)}”</h1>
<p>${notes([`${app} ${version}`, `process ${process.pid}`, `wording ${descriptionsHash.slice(0, 12)}`, when])}</p>
<h2>Health: <span class="${health.status}">${health.status}</span></h2>
${healthTable(health)}
${warnings.length > 0 ? `<h2>Warnings</h2><ul>${warnings.join("")}</ul>` : ""}
${instructions ? `<h2>Instructions</h2><p class="text">${text(instructions)}</p>` : ""}
<h2>Tools (${tools.length})</h2>
<nav>${links.join("")}</nav>
${tools.map(toolCard).join("\n")}
</main>
</body>
</html>
`;
}

export interface SurfacePageOptions {
  /** States to show beside the providers', as in `() => ({ spool: spool.health() })`. */
  components?: Components;
}

/**
 * A request handler that shows the surface as it is now, for `node:http`, Express and the like. The page needs no
 * script and no second request, so it works under any path. Who may see it is for the host to decide.
 */
export function createSurfacePage(
  surface: Surface,
  { components }: SurfacePageOptions = {},
): (request: IncomingMessage, response: ServerResponse) => void {
  const styleHash = createHash("sha256").update(PAGE_STYLE).digest("base64");
  return (request, response) => {
    if (request.method !== "GET" && request.method !== "HEAD") {
      response.writeHead(405, { allow: "GET, HEAD" }).end();
      return;
    }
    const html = renderSurfacePage(surface, readHealth(surface, components));
    response.writeHead(200, {
      "content-type": "text/html; charset=utf-8",
      "content-security-policy": `default-src 'none'; style-src 'sha256-${styleHash}'`,
      "x-content-type-options": "nosniff",
      "cache-control": "no-store",
    });
    response.end(html);
  };
}
