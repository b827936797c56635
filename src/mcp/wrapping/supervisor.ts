import { messageOf } from "../../base/errors.js";
import type { JsonObject } from "../../base/values.js";
import { settlesWithin } from "../../catalog/ceiling.js";
import type { ComponentHealth, Logger } from "../../catalog/provider.js";
import { type Relay, SessionExpired } from "../../catalog/relay.js";
import { openSession, type Session, type SessionOptions } from "../client/session.js";
import type { ServerTarget } from "../client/target.js";

const SETTINGS_MS = 1000;

interface SupervisorOptions extends Omit<SessionOptions, "signal"> {
  target: ServerTarget;
  log: Logger;
  onHealth(health: ComponentHealth): void;
  onRestart(): void;
}

/** Keeps one session with a server: it starts another when the last has died or hung. It repeats no request that may have run. */
export class Supervisor {
  readonly #closing = new AbortController();
  readonly #stopping = new Set<Promise<void>>();
  /** What the host has set up, which a new session must be told again. */
  readonly #settings = new Map<string, [method: string, params?: JsonObject]>();
  #current?: Session;
  #hasRun = false;
  #starting?: Promise<Session>;
  #checking?: Promise<unknown>;

  constructor(private readonly options: SupervisorOptions) {}

  /** The session, if a request can go to it at once. */
  get #ready(): Session | undefined {
    return this.#current?.isOpen && !this.#checking && !this.#starting ? this.#current : undefined;
  }

  get isRunning(): boolean {
    return this.#current?.isOpen ?? false;
  }

  lastWords(): string {
    return this.#current?.lastWords() ?? "";
  }

  /** Shakes hands. The relay that it gives carries whatever a host sends that is not about tools. */
  async connect(): Promise<Relay> {
    const { greeting } = await this.#session();
    const ready = (): Session | undefined => this.#ready;
    return {
      // After a restart it may be of the other era.
      get greeting() {
        return ready()?.greeting ?? greeting;
      },
      request: async (method, params, options) => {
        const result = await this.use((session) => session.request(method, params, options));
        if (method === "logging/setLevel") this.#settings.set(method, [method, params]);
        if (method === "resources/subscribe") this.#settings.set(`uri ${params?.uri}`, [method, params]);
        if (method === "resources/unsubscribe") this.#settings.delete(`uri ${params?.uri}`);
        return result;
      },
      notify: (method, params) => ready()?.notify(method, params),
    };
  }

  /** Gives `work` a session, and another if the server had forgotten that one. Each wait for one goes through `wait`. */
  async use<Result>(
    work: (session: Session) => Promise<Result>,
    wait = (starting: Promise<Session>): Promise<Session> => starting,
  ): Promise<Result> {
    try {
      return await work(this.#ready ?? (await wait(this.#session())));
    } catch (error) {
      if (!(error instanceof SessionExpired)) throw error;
      return work(await wait(this.#session()));
    }
  }

  /** After an abandoned call: stops the server unless it answers a ping, in any way, within `patienceMs`. */
  checkPulse(patienceMs: number): void {
    const session = this.#ready;
    if (!session) return;
    this.#checking = settlesWithin(patienceMs, session.request("ping")).then((answered) => {
      this.#checking = undefined;
      // While the host is behind we do not read the server, so its answer may be waiting in the pipe.
      if (answered || this.options.host?.backlog?.()) return;
      this.#report(`The wrapped server hangs: a ping got no answer in ${patienceMs / 1000} s.`);
      void this.stop();
    });
  }

  /** Stops the server until it is next needed. */
  async stop(): Promise<void> {
    const session = this.#current;
    this.#current = undefined;
    if (session) this.#reap(session);
    await Promise.all(this.#stopping);
  }

  async close(): Promise<void> {
    this.#closing.abort(new Error("The wrapped server has been closed."));
    await this.#starting?.catch(() => {});
    await this.stop();
  }

  async #session(): Promise<Session> {
    await this.#checking;
    if (this.#ready) return this.#ready;
    this.#starting ??= this.#start().finally(() => {
      this.#starting = undefined;
    });
    return this.#starting;
  }

  #reap(session: Session): void {
    const stopped: Promise<void> = session
      .close()
      .catch((error) => this.options.log.warn(`Could not stop the wrapped server: ${messageOf(error)}`))
      .finally(() => this.#stopping.delete(stopped));
    this.#stopping.add(stopped);
  }

  #report(detail: string): void {
    this.options.onHealth({ status: "degraded", detail });
    this.options.log.warn(`${detail} It will be started again for the next request.`);
  }

  async #start(): Promise<Session> {
    const { target, onHealth, onRestart } = this.options;
    // The old one may hold a lock or a port that the new one needs.
    await this.stop();
    const session = await openSession(target, { ...this.options, signal: this.#closing.signal }).catch((error) => {
      if (!this.#closing.signal.aborted) onHealth({ status: "degraded", detail: messageOf(error).split("\n")[0] });
      throw error;
    });
    this.#current = session;
    onHealth({ status: "ok" });
    void session.closed.then((ending) => {
      if (this.#current !== session) return;
      this.#report(ending);
      this.#reap(session);
    });
    // Wait for the settings to be taken, since over HTTP the next call could overtake them.
    const told = [...this.#settings.values()].map(([method, params]) => session.request(method, params));
    if (told.length > 0) await settlesWithin(SETTINGS_MS, Promise.allSettled(told));
    if (this.#hasRun) onRestart();
    this.#hasRun = true;
    return session;
  }
}
