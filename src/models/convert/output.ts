import type { Encoding } from "./numbers.js";
import { type Tensor, valueCount } from "./safetensors.js";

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
