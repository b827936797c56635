import { randomUUID } from "node:crypto";
import type { ServerResponse } from "node:http";
import { settlesWithin } from "../../catalog/ceiling.js";
import type { ComponentHealth } from "../../catalog/provider.js";
import type { Connection } from "../connection.js";
import type { Transport } from "../peer.js";
import type { HttpLimits } from "./limits.js";
import { HttpError } from "./wire.js";

const REFUSAL_SHOWN_MS = 60_000;

export interface HttpSession<Kind extends Transport = Transport> {
  readonly id: string;
  readonly transport: Kind;
  readonly connection: Promise<Connection>;
  expiry?: NodeJS.Timeout;
  openResponses: number;
  lastUsed: number;
}

/** The live sessions of both transports. A session is idle while none of its responses is open. */
export class Sessions {
  readonly #live = new Map<string, HttpSession>();
  /** Every connection that has not finished closing, since an ended session's server may take a while to stop. */
  readonly #unclosed = new Set<Promise<Connection>>();
  #refusedAt = Number.NEGATIVE_INFINITY;
  #closing = false;

  constructor(
    private readonly connect: (transport: Transport) => Promise<Connection>,
    private readonly limits: HttpLimits,
  ) {}

  /** Opens a session, in use until `response` closes. */
  async open<Kind extends Transport>(transport: Kind, response: ServerResponse): Promise<HttpSession<Kind>> {
    if (this.#closing) throw new HttpError(503, "The server is shutting down.");
    if (this.#live.size >= this.limits.sessions) this.#makeRoom();
    const id = randomUUID();
    transport.onclose = () => {
      clearTimeout(this.#live.get(id)?.expiry);
      this.#live.delete(id);
    };
    const connection = this.connect(transport);
    const session: HttpSession<Kind> = { id, transport, connection, openResponses: 0, lastUsed: 0 };
    this.#live.set(id, session);
    this.#hold(session, response);
    this.#unclosed.add(connection);
    const forget = (): boolean => this.#unclosed.delete(connection);
    connection.then(({ closed }) => closed).then(forget, forget);
    await connection;
    return session;
  }

  /** Finds a session of one kind, which is then in use until `response` closes. */
  use<Kind extends Transport>(
    id: string,
    kind: new (...args: never[]) => Kind,
    response: ServerResponse,
  ): HttpSession<Kind> {
    const session = this.#live.get(id);
    if (!(session?.transport instanceof kind)) {
      throw new HttpError(404, "Session not found. It has ended or expired: initialize again.", { code: -32001 });
    }
    this.#hold(session, response);
    return session as HttpSession<Kind>;
  }

  /** Notes that a client was turned away for lack of room. */
  noteRefusal(): void {
    this.#refusedAt = performance.now();
  }

  health(): ComponentHealth {
    const detail = `${this.#live.size} of ${this.limits.sessions} sessions`;
    if (performance.now() - this.#refusedAt > REFUSAL_SHOWN_MS) return { status: "ok", detail };
    return { status: "degraded", detail: `${detail}; a client was turned away for lack of room in the last minute` };
  }

  /** Gives calls under way `graceMs` to finish, then ends every session. */
  async close(graceMs: number): Promise<void> {
    this.#closing = true;
    const finish = async (opening: Promise<Connection>): Promise<void> => {
      const connection = await opening;
      await settlesWithin(graceMs, connection.idle());
      await connection.close();
    };
    await Promise.allSettled([...this.#unclosed].map(finish));
  }

  #hold(session: HttpSession, response: ServerResponse): void {
    const release = (): void => {
      if (--session.openResponses > 0 || !this.#live.has(session.id)) return;
      session.lastUsed = performance.now();
      // A client that keeps a stream and lets it drop has most likely quit.
      const { idleMs, abandonedMs } = this.limits;
      const lifeMs = response.req.method === "GET" ? Math.min(idleMs, abandonedMs) : idleMs;
      session.expiry = setTimeout(() => session.transport.close(), lifeMs).unref();
    };
    clearTimeout(session.expiry);
    session.openResponses++;
    if (response.destroyed) release();
    else response.on("close", release);
  }

  // Most clients leave without ending their session, and those must not lock new ones out.
  #makeRoom(): void {
    const idle = [...this.#live.values()].filter((session) => session.openResponses === 0);
    const [oldest] = idle.sort((a, b) => a.lastUsed - b.lastUsed);
    if (!oldest) {
      this.noteRefusal();
      const message = `All ${this.limits.sessions} sessions are in use. Try again later.`;
      throw new HttpError(503, message, { headers: { "retry-after": "5" } });
    }
    void oldest.transport.close();
  }
}
