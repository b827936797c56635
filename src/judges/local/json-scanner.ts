/** Follows a JSON value as it is written, to know where the writer stands. */
export class JsonScanner {
  /** The value so far, and nothing that came after its end. */
  text = "";
  inString = false;
  #depth = 0;
  #escaped = false;
  #ended = false;

  get ended(): boolean {
    return this.#ended;
  }

  add(piece: string): void {
    for (const char of piece) {
      if (this.#ended) return;
      this.text += char;
      if (this.#escaped) this.#escaped = false;
      else if (char === '"') this.inString = !this.inString;
      else if (this.inString) this.#escaped = char === "\\";
      else if (char === "{" || char === "[") this.#depth++;
      else if (char === "}" || char === "]") this.#ended = --this.#depth === 0;
    }
  }
}
