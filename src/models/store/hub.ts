import { createHash } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { UserError } from "../../base/errors.js";
import { compareText } from "../../base/values.js";
import { writeAtomic } from "../../files/atomic.js";
import { sha256 } from "../../files/json.js";
import { isHttpUrl, PassingFault, publicUrl, retrying } from "../http.js";
import type { TransferOptions } from "../options.js";
import { downloadFile } from "./download.js";
import { RefusedRequest, TRIES, transfer } from "./transfer.js";

export interface HubFile {
  path: string;
  size: number;
  /** Git's hash of a small file. */
  oid: string;
  /** A large file's SHA-256. */
  lfs?: { oid: string };
}

/** The main branch of a model repository. Whatever it gives has been checked against the hub's hash. */
export interface Repository {
  name: string;
  files: HubFile[];
  read(file: HubFile): Promise<Buffer>;
  save(file: HubFile, path: string): Promise<void>;
}

function hubAddress(): string {
  const address = process.env.HF_ENDPOINT?.trim().replace(/\/+$/, "") || "https://huggingface.co";
  if (!isHttpUrl(address) || new URL(address).username) {
    throw new UserError("HF_ENDPOINT must be an http(s) URL with no password in it. A token goes in HF_TOKEN.");
  }
  return address;
}

function hubHeaders(): Record<string, string> {
  const token = process.env.HF_TOKEN?.trim();
  if (token && /[^!-~]/.test(token)) throw new UserError("HF_TOKEN holds characters that no token has. Set it again.");
  return token ? { authorization: `Bearer ${token}` } : {};
}

function matches(bytes: Buffer, file: HubFile): boolean {
  if (file.lfs) return sha256(bytes) === file.lfs.oid;
  return createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex") === file.oid;
}

function parseListing(bytes: Buffer): HubFile[] {
  try {
    return JSON.parse(bytes.toString()).filter((entry: { type: string }) => entry.type === "file");
  } catch {
    throw new PassingFault("its answer is not a list of files");
  }
}

export async function openRepository(name: string, options: TransferOptions): Promise<Repository> {
  const hub = hubAddress();
  const headers = hubHeaders();
  const urlOf = (file: HubFile): string =>
    `${hub}/${name}/resolve/main/${file.path.split("/").map(encodeURIComponent).join("/")}`;

  function explain(cause: unknown): never {
    if (cause instanceof RefusedRequest) {
      const access = headers.authorization ? "that HF_TOKEN may read it" : "set HF_TOKEN if it is private or gated";
      const message = `${publicUrl(hub)} does not give ${name} (HTTP ${cause.status}). Check the name, and ${access}.`;
      throw new UserError(message, { cause });
    }
    if (!(cause instanceof PassingFault)) throw cause;
    const remedy = "Check the connection, or set HF_ENDPOINT to a mirror.";
    throw new UserError(`Cannot fetch ${name} from ${publicUrl(hub)} (${cause.message}). ${remedy}`, { cause });
  }

  function get<T>(url: string, parse: (bytes: Buffer, headers: Headers) => T): Promise<T> {
    return retrying({ tries: TRIES, signal: options.signal }, () =>
      transfer(url, headers, options, async (response) => parse(await buffer(response.body), response.headers)),
    ).catch(explain);
  }

  function read(file: HubFile): Promise<Buffer> {
    return get(urlOf(file), (bytes) => {
      if (!matches(bytes, file)) throw new PassingFault(`${file.path} does not match its hash`);
      return bytes;
    });
  }

  const files: HubFile[] = [];
  const listing = `${hub}/api/models/${name}/tree/main`;
  for (let query: string | undefined = "?recursive=true"; query !== undefined; ) {
    query = await get<string | undefined>(listing + query, (bytes, answered) => {
      files.push(...parseListing(bytes));
      // Only the query is followed: a mirror's links name the hub behind it, which must not get the mirror's token.
      return /<[^>?]*(\?[^>]*)>;\s*rel="next"/.exec(answered.get("link") ?? "")?.[1];
    });
  }

  return {
    name,
    files,
    read,
    async save(file, path) {
      if (!file.lfs) return writeAtomic(path, await read(file));
      await downloadFile({ url: urlOf(file), path, sha256: file.lfs.oid, size: file.size, headers }, options).catch(
        explain,
      );
    },
  };
}

const PART = /-(\d{5})-of-(\d{5})(?=\.gguf$)/i;
/** Rankings read small differences between probabilities, so precision comes before size. */
const PREFERRED_QUANTS = ["Q8_0", "Q6_K", "Q5_K_M", "Q4_K_M", "F16", "BF16"];

/** The names of all parts of a split GGUF, given any one; an ordinary file is its own only part. */
export function ggufParts(path: string): string[] {
  const count = PART.exec(path)?.[2];
  if (!count) return [path];
  return Array.from({ length: Number(count) }, (_, part) =>
    path.replace(PART, `-${String(part + 1).padStart(5, "0")}-of-${count}`),
  );
}

function hasQuant(path: string, quant: string): boolean {
  const name = `/${path.replace(PART, "")}`.toLowerCase();
  return [..."/-._"].some((mark) => name.endsWith(`${mark}${quant.toLowerCase()}.gguf`));
}

/** The files of the GGUF model that `choice` names; none if the repository has no GGUF. */
export function chooseGguf({ name, files }: Repository, choice: string | undefined): HubFile[] {
  const models = files
    .map((file) => file.path)
    .filter((path) => /\.gguf$/i.test(path) && !/mmproj|imatrix/i.test(path) && ggufParts(path)[0] === path)
    .sort((a, b) => a.length - b.length || compareText(a, b));
  if (models.length === 0) return [];
  const chosen =
    (choice ? [choice] : PREFERRED_QUANTS)
      .map((wanted) => models.find((path) => path === wanted || hasQuant(path, wanted)))
      .find(Boolean) ?? (!choice && models.length === 1 ? models[0] : undefined);
  if (!chosen) {
    const fault = choice ? `has no "${choice}"` : "has several models";
    throw new UserError(`${name} ${fault}. Write hf:${name}:<file> with one of: ${models.slice(0, 30).join(", ")}.`);
  }
  return ggufParts(chosen).map((path) => {
    const part = files.find((file) => file.path === path);
    if (!part) throw new UserError(`${name} lacks ${path}, a part of the model. Choose another quantisation.`);
    return part;
  });
}

export function chooseSafetensors({ files }: Repository): HubFile[] {
  const whole = files.filter((file) => file.path === "model.safetensors");
  return whole.length ? whole : files.filter((file) => /^model-\d+-of-\d+\.safetensors$/.test(file.path));
}
