import { open } from "node:fs/promises";

/** Up to `length` bytes from `position` on: fewer at the end of the file. They begin their own `ArrayBuffer`. */
export async function readAt(file: string, position: number, length: number): Promise<Buffer<ArrayBuffer>> {
  const [handle, bytes] = [await open(file), Buffer.alloc(length)];
  const { bytesRead } = await handle.read(bytes, 0, length, position).finally(() => handle.close());
  return bytes.subarray(0, bytesRead);
}
