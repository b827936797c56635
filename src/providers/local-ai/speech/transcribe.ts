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
import { CONVERT_ADVICE, openRecording } from "./audio-file.js";
import { languageCode } from "./languages.js";
import type { Recording } from "./recording.js";
import { hearInStretches } from "./stretches.js";
import type { Whisper } from "./whisper.js";
import type { Job } from "./worker.js";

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
