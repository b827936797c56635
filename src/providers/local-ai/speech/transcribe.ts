import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../../../base/errors.js";
import { createLimit } from "../../../base/limit.js";
import { makeTemporaryFolder } from "../../../files/scratch.js";
import { threadCount } from "../../../models/local/threads.js";
import { countTokens } from "../../../models/tokens.js";
import { defineTool, Refusal, type Tool } from "../../../provider.js";
import type { FirstUse } from "../../common/first-use.js";
import { objectOf, READ_ONLY } from "../../common/tools.js";
import { withHeartbeat } from "../heartbeat.js";
import { CONVERT_ADVICE, openRecording, type Recording } from "./recording.js";
import type { Whisper } from "./whisper.js";
import type { Heard, Job } from "./worker.js";

const CODES = (
  "af am ar as az ba be bg bn bo br bs ca cs cy da de el en es et eu fa fi fo fr gl gu ha haw he hi hr ht hu hy id is " +
  "it ja jw ka kk km kn ko la lb ln lo lt lv mg mi mk ml mn mr ms mt my ne nl nn no oc pa pl ps pt ro ru sa sd si sk " +
  "sl sn so sq sr su sv sw ta te tg th tk tl tr tt uk ur uz vi yi yo yue zh"
).split(" ");

/** Whisper's code for a language written as `de`, `DE`, `de-AT` or `German`; or `auto`. */
export function languageCode(written: string): string {
  const wanted = written.trim().toLowerCase();
  const [code = ""] = wanted.split(/[-_]/);
  if (code === "auto" || CODES.includes(code)) return code;
  const names = new Intl.DisplayNames("en", { type: "language" });
  const named = CODES.find((each) => names.of(each)?.toLowerCase() === wanted);
  if (named) return named;
  throw new Refusal(`Whisper has no language "${written.slice(0, 40)}". Give "auto" or one of: ${CODES.join(", ")}.`);
}

/** Decoded audio takes about 13 MB a minute, so a long recording is heard a stretch at a time. */
const STRETCH_SECONDS = 300;
/** Whisper hears nothing in less. */
const SHORTEST_SECONDS = 0.1;

/**
 * The text of a whole recording. A stretch may end in the middle of a word, so its last segment is dropped and the
 * next stretch begins where that segment did.
 */
export async function hearInStretches(
  seconds: number,
  hear: (start: number, end: number) => Promise<Heard>,
): Promise<string> {
  const texts: string[] = [];
  for (let start = 0; start < seconds - SHORTEST_SECONDS; ) {
    const end = Math.min(seconds, start + STRETCH_SECONDS);
    const { segments } = await hear(start, end);
    const lastStart = start + (segments.at(-1)?.t0 ?? 0) / 1000;
    const again = end < seconds && lastStart > (start + end) / 2 && lastStart < end;
    texts.push(...(again ? segments.slice(0, -1) : segments).map(({ text }) => text));
    start = again ? lastStart : end;
  }
  return texts.join("").replaceAll("[BLANK_AUDIO]", "").replace(/\s+/g, " ").trim();
}

async function transcribe(
  whisper: Whisper,
  recording: Recording,
  settings: Omit<Job, "file">,
  signal: AbortSignal,
  onHeard: (seconds: number) => void,
): Promise<string> {
  const folder = await makeTemporaryFolder();
  const job = { ...settings, file: join(folder, "stretch") };
  try {
    return await hearInStretches(recording.seconds, async (start, end) => {
      await writeFile(job.file, await recording.slice(start, end));
      return whisper.hear(job, signal, (percent) => onHeard(start + ((end - start) * Math.min(percent, 100)) / 100));
    });
  } catch (error) {
    if (!messageOf(error).includes(job.file)) throw error;
    throw new Error(`The recording's encoding is not one that can be decoded. ${CONVERT_ADVICE}`, { cause: error });
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

export function transcribeTool(root: string, model: FirstUse<string>, whisper: Whisper): Tool {
  const inTurn = createLimit(1);
  return defineTool<{ path: string; language: string }>(
    {
      name: "transcribe",
      description: "Write out the speech in a WAV or MP3 recording of any length, using a model on this machine.",
      inputSchema: objectOf(
        { path: { type: "string", description: "The audio file, from the root" } },
        {
          language: {
            type: "string",
            description: 'The spoken language, as a code such as "de", or "auto"',
            default: "en",
          },
        },
      ),
      annotations: READ_ONLY,
    },
    (args, context) => {
      if (!args.path.trim()) throw new Refusal('"path" is blank. Give the path of a WAV or MP3 file.');
      const language = languageCode(args.language.trim() || "en");
      const { signal } = context;
      let status = "Waiting for the model";
      const describe = (): string => model.status ?? status;
      return withHeartbeat(context, describe, async () => {
        const recording = await openRecording(root, args.path);
        const settings = { model: await model.get(), language, threads: threadCount() };
        const onHeard = (seconds: number): void => {
          status = `Transcribed ${Math.round(seconds)} of ${Math.round(recording.seconds)} seconds`;
        };
        const text = await inTurn(() => transcribe(whisper, recording, settings, signal, onHeard), signal);
        // Whisper's binding reports no count of its own.
        context.spendTokens(await countTokens(text));
        return text || "[No speech was heard.]";
      });
    },
  );
}
