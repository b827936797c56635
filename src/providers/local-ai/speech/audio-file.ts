import { stat } from "node:fs/promises";
import { confine } from "../../../files/confine.js";
import { readAt } from "../../../files/read-at.js";
import { Refusal } from "../../../provider.js";
import { openMp3 } from "./mp3.js";
import type { ReadBytes, Recording } from "./recording.js";
import { openWav } from "./wav.js";

export const CONVERT_ADVICE = "Convert it to WAV or MP3 first, as with: ffmpeg -i <file> -ar 16000 -ac 1 <name>.wav";

/** A recording under `root`. Its content tells its format, whatever its name says. */
export async function openRecording(root: string, path: string): Promise<Recording> {
  const file = await confine(root, path);
  const stats = await stat(file).catch(() => undefined);
  if (!stats) throw new Error(`There is no file "${path}". Give the path of a WAV or MP3 file, from the root.`);
  if (!stats.isFile()) throw new Refusal(`"${path}" is not a file. Give the path of a WAV or MP3 file.`);
  const read: ReadBytes = (position, length) => readAt(file, position, length);
  const recording = (await openWav(read, stats.size)) ?? (await openMp3(read, stats.size));
  if (!recording) throw new Error(`"${path}" is not a WAV or MP3 recording, or is damaged. ${CONVERT_ADVICE}`);
  return recording;
}
