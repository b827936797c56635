import type { ComponentHealth } from "../../catalog/provider.js";
import { takeSnapshot } from "../../surface/snapshot.js";
import type { Surface } from "../../surface/surface.js";
import { toJson } from "../../text/escape.js";
import { type Route, type Routes, sendJson } from "./wire.js";

/** The states of what runs beside the surface, such as a spool. One that is not in use gives nothing. */
export type Components = () => Record<string, ComponentHealth | undefined>;

export interface Health {
  status: ComponentHealth["status"];
  components: Record<string, ComponentHealth>;
}

export function readHealth(surface: Surface, more?: Components): Health {
  const components = surface.catalog.health();
  for (const [name, state] of Object.entries(more?.() ?? {})) {
    // A provider may have any name, and its state must not be lost.
    const namesake = components[name];
    if (state && namesake) components[`provider ${name}`] = namesake;
    if (state) components[name] = state;
  }
  return { status: Object.values(components).every(({ status }) => status === "ok") ? "ok" : "degraded", components };
}

function readOnly(read: () => unknown): Record<string, Route> {
  const route: Route = (_request, response) => sendJson(response, `${toJson(read(), 2)}\n`);
  return { GET: route, HEAD: route };
}

export function statusRoutes(surface: Surface, components: Components): Routes {
  return {
    // 200 even when degraded: calls are still answered, and a restart would not empty a full disk.
    "/api/mcp/health": readOnly(() => readHealth(surface, components)),
    "/api/mcp/surface": readOnly(() => ({
      ...takeSnapshot(surface),
      pid: process.pid,
      takenAt: new Date().toISOString(),
    })),
  };
}
