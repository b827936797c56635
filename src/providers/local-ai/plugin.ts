import { realFolder } from "../../files/confine.js";
import { openEmbedder } from "../../models/embeddings/open.js";
import { openChat } from "../../models/local/chat.js";
import { checkModelReference } from "../../models/store/reference.js";
import { resolveWhisperModel } from "../../models/store/resolve.js";
import {
  defineProvider,
  type ProviderHost,
  type ProviderPlugin,
  type ToolProvider,
  UserError,
} from "../../provider.js";
import { FirstUse } from "../common/first-use.js";
import { askTool } from "./ask.js";
import { ragQueryTool } from "./rag/query.js";
import { Retriever } from "./rag/retriever.js";
import { transcribeTool } from "./speech/transcribe.js";
import { Whisper } from "./speech/whisper.js";

interface LocalAiOptions {
  model?: string;
  "rag-dir"?: string;
  "embedding-model"?: string;
  "whisper-model"?: string;
}

const NO_EMBEDDINGS = "none";

async function checkLocalModel(flag: string, reference: string, baseDir: string): Promise<void> {
  if (reference.startsWith("openai:")) {
    throw new UserError(
      `local-ai sends nothing off this machine, so ${flag} cannot be an endpoint. Name a local model.`,
    );
  }
  await checkModelReference(reference, "gguf", baseDir);
}

/** Nothing is fetched, loaded or indexed here: that waits for the first call that needs it. */
async function localAiProvider(options: LocalAiOptions, { root, cwd: baseDir }: ProviderHost): Promise<ToolProvider> {
  const { model, "rag-dir": ragDir, "embedding-model": embeddingModel, "whisper-model": whisperModel } = options;
  if (!model && !ragDir && !whisperModel) {
    throw new UserError(
      "local-ai has no tool switched on. Give --model (for ask), --rag-dir (rag_query) or --whisper-model (transcribe).",
    );
  }
  const embeds = embeddingModel !== NO_EMBEDDINGS;
  if (model) await checkLocalModel("--model", model, baseDir);
  if (ragDir && embeddingModel && embeds) await checkLocalModel("--embedding-model", embeddingModel, baseDir);
  if (whisperModel) await checkModelReference(whisperModel, "whisper", baseDir);
  const folder = ragDir && realFolder(ragDir, "--rag-dir");
  const audioRoot = whisperModel && realFolder(root, "--root");

  const chat = new FirstUse((given) => openChat(model ?? "standard", { ...given, baseDir }));
  const embedder = embeds ? new FirstUse((given) => openEmbedder(embeddingModel, { ...given, baseDir })) : undefined;
  const retriever = folder ? new Retriever(folder, embedder) : undefined;
  const speechModel = whisperModel
    ? new FirstUse((given) => resolveWhisperModel(whisperModel, { ...given, baseDir }))
    : undefined;
  const whisper = new Whisper();

  return defineProvider({
    name: "local-ai",
    scope: folder ?? audioRoot,
    tools: [
      ...(model ? [askTool(chat)] : []),
      ...(retriever ? [ragQueryTool(chat, retriever)] : []),
      ...(audioRoot && speechModel ? [transcribeTool(audioRoot, speechModel, whisper)] : []),
    ],
    health: () => retriever?.health() ?? { status: "ok" },
    async close() {
      whisper.close();
      await Promise.all([speechModel?.stop(), retriever?.close(), chat.stop().then((opened) => opened?.close())]);
    },
  });
}

const plugin: ProviderPlugin = {
  name: "local-ai",
  options: {
    model: { type: "model", description: "Switches on ask: standard, small, a .gguf file, hf:owner/repo[:quant]" },
    "rag-dir": {
      type: "path",
      description:
        "Switches on rag_query over this folder's .txt, .md and .markdown files. --model answers, or else standard",
    },
    "embedding-model": { type: "model", description: "The embedding model (default all-MiniLM-L6-v2), or none" },
    "whisper-model": {
      type: "model",
      description:
        "Switches on transcribe: a ggml file, hf:owner/repo:file.bin, or hf:openai/whisper-tiny or a larger one",
    },
  },
  create: localAiProvider,
};
export default plugin;
