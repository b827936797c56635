import { lstatSync } from "node:fs";
import { join } from "node:path";
import { codeOf, messageOf } from "../../../base/errors.js";
import { createLimit } from "../../../base/limit.js";
import { pace } from "../../../base/pace.js";
import { writeAtomic } from "../../../files/atomic.js";
import { confine } from "../../../files/confine.js";
import { unlessRefused } from "../../../files/scratch.js";
import { settledStamp } from "../../../files/stamp.js";
import type { Logger } from "../../../provider.js";
import { type Concept, type Link, toConcept } from "./concept.js";
import { parseDocument } from "./document.js";
import { type FileText, listTree, readFileText } from "./files.js";
import { ID_RULE, nameOf, parseId } from "./ids.js";

/** A bundle as it was at one moment. Maps are in id order, and keyed by path from the root unless they say otherwise. */
export interface Bundle {
  root: string;
  /** The root is `""`. */
  folders: string[];
  /** Every Markdown file, indexes and logs included. */
  files: Map<string, FileText>;
  /** By id. */
  concepts: Map<string, Concept>;
  /** Why a concept file or a folder was left out. */
  faults: Map<string, string>;
}

interface Loaded {
  stamp?: string;
  content: FileText;
  concept?: Concept;
  fault?: string;
}

function loadFile(root: string, path: string): Loaded {
  const content = readFileText(join(root, path));
  if (["index.md", "log.md"].includes(nameOf(path))) return { content };
  if (content.text === undefined) return { content, fault: content.fault };
  const id = parseId(path.slice(0, -".md".length));
  if (!id) return { content, fault: `this path makes no concept id, so rename it. ${ID_RULE}` };
  try {
    return { content, concept: toConcept(id, parseDocument(content.text)) };
  } catch (error) {
    return { content, fault: messageOf(error) };
  }
}

/** The bundle as it is now. `cache` keeps each file from one load to the next, so only changed files are parsed. */
async function loadBundle(root: string, cache: Map<string, Loaded>): Promise<Bundle> {
  const { folders, markdown, faults } = listTree(root);
  const bundle: Bundle = { root, folders, files: new Map(), concepts: new Map(), faults };
  const breathe = pace();
  for (const path of markdown) {
    const stamp = unlessRefused(() => settledStamp(lstatSync(join(root, path))));
    const earlier = cache.get(path);
    const file = stamp && earlier?.stamp === stamp ? earlier : { ...loadFile(root, path), stamp };
    cache.set(path, file);
    bundle.files.set(path, file.content);
    if (file.concept) bundle.concepts.set(file.concept.id, file.concept);
    if (file.fault) bundle.faults.set(path, file.fault);
    await breathe();
  }
  for (const path of cache.keys()) if (!bundle.files.has(path)) cache.delete(path);
  return bundle;
}

export function filesNamed(bundle: Bundle, name: "index.md" | "log.md"): [path: string, file: FileText][] {
  return [...bundle.files].filter(([path]) => nameOf(path) === name);
}

/** The paths of the files that are not valid UTF-8, whose text is shown with U+FFFD for what could not be read. */
export function unreadableFiles(bundle: Bundle): string[] {
  return [...bundle.files].flatMap(([path, { lossy }]) => (lossy ? path : []));
}

export function brokenLinks(bundle: Bundle, concept: Concept): Link[] {
  return concept.links.filter((link) => !bundle.concepts.has(link.id));
}

const LOCK_FOLDER = ".okf-write.lock";
/** How long the lock of a process that was killed holds up the next writer. */
const STALE_LOCK_MS = 5000;

/** What may be done to a bundle while its lock is held. */
interface BundleWriter {
  load(): Promise<Bundle>;
  /** The real path of `path`. Refuses one that leaves the bundle or passes through a link. */
  resolve(path: string): Promise<string>;
  write(path: string, text: string): Promise<void>;
}

async function lockBundle(root: string, log: Logger): Promise<() => Promise<void>> {
  const { lock } = await import("proper-lockfile");
  const lockfilePath = join(root, LOCK_FOLDER);
  const onCompromised = (error: Error): void => log.warn(`The lock ${lockfilePath} was lost: ${messageOf(error)}`);
  const take = (retries: number): Promise<() => Promise<void>> =>
    lock(root, { lockfilePath, stale: STALE_LOCK_MS, onCompromised, retries: { retries, factor: 1, minTimeout: 25 } });
  try {
    // Only a lock that is held is worth waiting for: a folder that cannot be written fails at once.
    return await take(0).catch((error) => (codeOf(error) === "ELOCKED" ? take(2400) : Promise.reject(error)));
  } catch (cause) {
    const held = codeOf(cause) === "ELOCKED";
    const reason = held ? "another process has been writing to it for a minute" : codeOf(cause);
    throw new Error(`The bundle cannot be written (${reason}). Nothing was changed.`, { cause });
  }
}

/** Reads and changes one bundle, a job at a time. */
export class BundleStore {
  readonly #cache = new Map<string, Loaded>();
  readonly #inTurn = createLimit(1);

  constructor(
    readonly root: string,
    private readonly log: Logger,
  ) {}

  /** The bundle as it is on disk, after every write that was asked for earlier. */
  read(): Promise<Bundle> {
    return this.#inTurn(() => loadBundle(this.root, this.#cache));
  }

  /** Runs a whole read-modify-write with no other writer at work, in this process or another. */
  change(signal: AbortSignal, work: (writer: BundleWriter) => Promise<string>): Promise<string> {
    const writer: BundleWriter = {
      load: () => loadBundle(this.root, this.#cache),
      resolve: (path) => confine(this.root, path, { followLinks: false }),
      write: async (path, text) => writeAtomic(await writer.resolve(path), text),
    };
    return this.#inTurn(async () => {
      const release = await lockBundle(this.root, this.log);
      try {
        // The call may have been cancelled while it waited for the lock.
        signal.throwIfAborted();
        return await work(writer);
      } finally {
        await release().catch((error) => this.log.warn(messageOf(error)));
      }
    });
  }

  /** Waits for the jobs that were asked for earlier. */
  settled(): Promise<void> {
    return this.#inTurn(async () => {});
  }
}
