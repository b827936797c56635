import { createHash } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Surface } from "../../surface/surface.js";
import { PAGE_STYLE, renderSurfacePage } from "./page-html.js";
import { type Components, readHealth } from "./status.js";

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
