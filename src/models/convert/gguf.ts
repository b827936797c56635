import { byteLength, int32s, type Output, type OutputTensor } from "./tensors.js";

/** A plain number is an unsigned 32-bit integer, and a plain list holds strings. */
export type MetadataValue =
  string | number | boolean | string[] | { float: number } | { floats: number[] } | { integers: number[] };

/** Keys without a value are left out. */
export type Metadata = Record<string, MetadataValue | undefined>;

const VERSION = 3;
const ALIGNMENT = 32;
const TYPE = { uint32: 4, int32: 5, float32: 6, bool: 7, string: 8, array: 9 };

function uint64(value: number): Buffer {
  return Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
}

function float32s(values: number[]): Buffer {
  return Buffer.from(Float32Array.from(values).buffer);
}

function string(text: string): Buffer {
  const bytes = Buffer.from(text);
  return Buffer.concat([uint64(bytes.length), bytes]);
}

function typedValue(value: MetadataValue): Buffer[] {
  const array = (type: number, length: number, items: Buffer): Buffer[] => [
    int32s(TYPE.array, type),
    uint64(length),
    items,
  ];
  if (typeof value === "string") return [int32s(TYPE.string), string(value)];
  if (typeof value === "number") return [int32s(TYPE.uint32, value)];
  if (typeof value === "boolean") return [int32s(TYPE.bool), Buffer.of(Number(value))];
  if (Array.isArray(value)) return array(TYPE.string, value.length, Buffer.concat(value.map(string)));
  if ("float" in value) return [int32s(TYPE.float32), float32s([value.float])];
  if ("floats" in value) return array(TYPE.float32, value.floats.length, float32s(value.floats));
  return array(TYPE.int32, value.integers.length, Buffer.from(Int32Array.from(value.integers).buffer));
}

function padding(length: number): Buffer {
  return Buffer.alloc((ALIGNMENT - (length % ALIGNMENT)) % ALIGNMENT);
}

export function ggufOutput(metadata: Metadata, tensors: OutputTensor[]): Output {
  const pairs = Object.entries(metadata).flatMap(([key, value]) =>
    value === undefined ? [] : [Buffer.concat([string(key), ...typedValue(value)])],
  );
  const table: Buffer[] = [];
  const data: Output = [];
  let offset = 0;
  for (const tensor of tensors) {
    const sizes = tensor.shape.toReversed().map(uint64);
    table.push(string(tensor.name), int32s(sizes.length), ...sizes, int32s(tensor.encoding.id), uint64(offset));
    const gap = padding(byteLength(tensor));
    data.push(tensor, gap);
    offset += byteLength(tensor) + gap.length;
  }
  const counts = [uint64(tensors.length), uint64(pairs.length)];
  const header = Buffer.concat([Buffer.from("GGUF"), int32s(VERSION), ...counts, ...pairs, ...table]);
  return [header, padding(header.length), ...data];
}
