/** An audio file that can be cut without being decoded, so that its length does not matter. */
export interface Recording {
  seconds: number;
  /** A file of the same format that holds just this stretch. */
  slice(startSeconds: number, endSeconds: number): Promise<Buffer>;
}

/** Gives fewer bytes than were asked for at the end of the file. */
export type ReadBytes = (position: number, length: number) => Promise<Buffer>;
