const float = new Float32Array(1);
const floatBits = new Uint32Array(float.buffer);

/** The bits of the nearest IEEE half-precision number, ties to even. */
export function toHalf(value: number): number {
  float[0] = value;
  const sign = ((floatBits[0] as number) >>> 16) & 0x8000;
  const bits = (floatBits[0] as number) & 0x7fffffff;
  if (bits > 0x7f800000) return sign | 0x7e00;
  if (bits >= 0x477ff000) return sign | 0x7c00;
  if (bits >= 0x38800000) return sign | ((bits - 0x38000000 + 0xfff + ((bits >>> 13) & 1)) >>> 13);
  // Beside 0.5, a float's last place is 2^-24, which is the step between subnormal halves.
  float[0] = Math.abs(float[0]) + 0.5;
  return sign | ((floatBits[0] as number) - 0x3f000000);
}

export function fromHalf(bits: number): number {
  const exponent = (bits >> 10) & 0x1f;
  const fraction = bits & 0x3ff;
  if (exponent === 0) return fraction * (bits & 0x8000 ? -(2 ** -24) : 2 ** -24);
  floatBits[0] = ((bits & 0x8000) << 16) | ((exponent === 0x1f ? 0xff : exponent + 112) << 23) | (fraction << 13);
  return float[0] as number;
}

export const Q8_BLOCK_VALUES = 32;
const Q8_BLOCK_BYTES = 34;

/** Q8_0: each 32 values become one half-precision scale and 32 signed bytes. */
function encodeQ8(values: Float32Array): Uint8Array {
  const bytes = new Uint8Array((values.length / Q8_BLOCK_VALUES) * Q8_BLOCK_BYTES);
  for (let start = 0, out = 0; start < values.length; start += Q8_BLOCK_VALUES) {
    const end = start + Q8_BLOCK_VALUES;
    let largest = 0;
    for (let at = start; at < end; at++) {
      const size = Math.abs(values[at] as number);
      if (size > largest) largest = size;
    }
    const scale = Math.fround(largest / 127);
    const inverse = scale === 0 ? 0 : Math.fround(1 / scale);
    const half = toHalf(scale);
    bytes[out++] = half;
    bytes[out++] = half >> 8;
    for (let at = start; at < end; at++) {
      // Halves round away from zero, as in llama.cpp. Truncating twice the value does that with no branch.
      const scaled = Math.fround((values[at] as number) * inverse);
      bytes[out++] = ((scaled * 2) | 0) - (scaled | 0);
    }
  }
  return bytes;
}

function encodeHalves(values: Float32Array): Uint8Array {
  const halves = new Uint16Array(values.length);
  for (let at = 0; at < values.length; at++) halves[at] = toHalf(values[at] as number);
  return new Uint8Array(halves.buffer);
}

export interface Encoding {
  /** ggml's number for the type. */
  id: number;
  bytesPerValue: number;
  encode(values: Float32Array): Uint8Array;
}

export const F32: Encoding = {
  id: 0,
  bytesPerValue: 4,
  encode: (values) => new Uint8Array(values.buffer, values.byteOffset, values.byteLength),
};
export const F16: Encoding = { id: 1, bytesPerValue: 2, encode: encodeHalves };
export const Q8_0: Encoding = { id: 8, bytesPerValue: Q8_BLOCK_BYTES / Q8_BLOCK_VALUES, encode: encodeQ8 };
