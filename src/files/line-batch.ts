const NEWLINE = 0x0a;
const FIRST_BYTES = 4096;

/** Lines waiting to be written. They wait as bytes, which the garbage collector need not trace or move. */
export class LineBatch {
  #buffer = Buffer.allocUnsafe(FIRST_BYTES);
  #size = 0;
  #count = 0;

  add(line: string): void {
    const needed = this.#size + line.length * 3 + 1;
    if (needed > this.#buffer.length) {
      const larger = Buffer.allocUnsafe(needed * 2);
      this.#buffer.copy(larger, 0, 0, this.#size);
      this.#buffer = larger;
    }
    this.#size += this.#buffer.write(line, this.#size);
    this.#buffer[this.#size++] = NEWLINE;
    this.#count++;
  }

  bytes(): Buffer {
    return this.#buffer.subarray(0, this.#size);
  }

  /** How many whole lines the first `size` bytes hold. */
  linesIn(size: number): number {
    return size === this.#size ? this.#count : this.#buffer.subarray(0, size).filter((byte) => byte === NEWLINE).length;
  }
}
