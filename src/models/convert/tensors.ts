// Reads tensors from safetensors files, and encodes them for writing, a few rows at a time.

import { basename } from "node:path";
import { UserError } from "../../base/errors.js";
import { readAt } from "../../files/text.js";
import { type Encoding, fromHalf } from "./numbers.js";

/** Weights that are read a few rows at a time, so that no model has to fit in memory. */
export interface Tensor {
  name: string;
  /** Outermost first, as PyTorch gives it. */
  shape: number[];
  /** `count` values, from the `start`th. */
  read(start: number, count: number): Promise<Float32Array>;
}

interface HeaderEntry {
  dtype: string;
  shape: number[];
  data_offsets: [number, number];
}

const MAX_HEADER_BYTES = 100_000_000;
const VALUE_BYTES: Record<string, number> = { F32: 4, F16: 2, BF16: 2 };

export function valueCount(shape: number[]): number {
  return shape.reduce((product, size) => product * size, 1);
}

async function readBytes(file: string, position: number, length: number): Promise<ArrayBuffer> {
  const bytes = await readAt(file, position, length);
  if (bytes.length < length) throw new UserError(`${basename(file)} ends before its last tensor.`);
  return bytes.buffer;
}

function toFloats(bytes: ArrayBuffer, dtype: string): Float32Array {
  if (dtype === "F32") return new Float32Array(bytes);
  const halves = new Uint16Array(bytes);
  const floats = new Float32Array(halves.length);
  if (dtype === "F16") {
    for (let at = 0; at < halves.length; at++) floats[at] = fromHalf(halves[at] as number);
  } else {
    const bits = new Uint32Array(floats.buffer);
    for (let at = 0; at < halves.length; at++) bits[at] = (halves[at] as number) << 16;
  }
  return floats;
}

async function readHeader(file: string): Promise<{ entries: Record<string, HeaderEntry>; dataStart: number }> {
  try {
    const length = Number(new DataView(await readBytes(file, 0, 8)).getBigUint64(0, true));
    if (length > MAX_HEADER_BYTES) throw new RangeError("The header is too long.");
    const { __metadata__, ...entries } = JSON.parse(new TextDecoder().decode(await readBytes(file, 8, length)));
    return { entries, dataStart: 8 + length };
  } catch (cause) {
    throw new UserError(`${basename(file)} is not a safetensors file.`, { cause });
  }
}

/** The tensors of one model, which may be spread over several files. */
export async function readTensors(files: string[]): Promise<Tensor[]> {
  const tensors: Tensor[] = [];
  for (const file of files) {
    const { entries, dataStart } = await readHeader(file);
    for (const [name, { dtype, shape, data_offsets }] of Object.entries(entries)) {
      tensors.push({
        name,
        shape,
        async read(start, count) {
          const size = VALUE_BYTES[dtype];
          if (!size) throw new UserError(`${name} is stored as ${dtype}, and only F32, F16 and BF16 are converted.`);
          return toFloats(await readBytes(file, dataStart + data_offsets[0] + start * size, count * size), dtype);
        },
      });
    }
  }
  return tensors;
}

export interface OutputTensor extends Tensor {
  encoding: Encoding;
}

/** A file to be written: bytes as they are, and tensors that are encoded when their turn comes. */
export type Output = (Uint8Array | OutputTensor)[];

/** Few enough that a server which is converting a model still answers at once. */
const VALUES_AT_A_TIME = 1 << 20;

export function byteLength(part: Output[number]): number {
  return part instanceof Uint8Array ? part.length : valueCount(part.shape) * part.encoding.bytesPerValue;
}

export async function* outputBytes(output: Output): AsyncGenerator<Uint8Array> {
  for (const part of output) {
    if (part instanceof Uint8Array) {
      yield part;
      continue;
    }
    const total = valueCount(part.shape);
    for (let start = 0; start < total; start += VALUES_AT_A_TIME) {
      yield part.encoding.encode(await part.read(start, Math.min(VALUES_AT_A_TIME, total - start)));
    }
  }
}

export function int32s(...values: number[]): Buffer {
  return Buffer.from(Int32Array.from(values).buffer);
}
