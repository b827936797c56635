export interface HttpLimits {
  /** The size of a request's body. */
  bodyBytes: number;
  /** Open sockets. */
  connections: number;
  /** At this many, the session idle for longest gives way to a new one. */
  sessions: number;
  /** One session's unanswered requests. */
  openRequests: number;
  /** How much of an event stream a client may leave unread. */
  unreadBytes: number;
  /** How long a session lasts with no request or stream open, and a socket on which nothing moves. */
  idleMs: number;
  /** How long a session lasts after its client dropped its stream, unless the client comes back. */
  abandonedMs: number;
  /** How long a client may take to send a request. */
  requestMs: number;
  /** How often a quiet stream gets a comment, which keeps proxies from closing it and finds clients that are gone. */
  heartbeatMs: number;
}

const MIB = 1024 * 1024;
const MINUTE_MS = 60_000;

export function defaultLimits({ wrapping }: { wrapping: boolean }): HttpLimits {
  return {
    bodyBytes: 4 * MIB,
    connections: 1024,
    // Each session of a wrapped command is a process.
    sessions: wrapping ? 64 : 256,
    openRequests: 256,
    unreadBytes: 32 * MIB,
    idleMs: 30 * MINUTE_MS,
    abandonedMs: (wrapping ? 1 : 30) * MINUTE_MS,
    requestMs: 30_000,
    heartbeatMs: 15_000,
  };
}
