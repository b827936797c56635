import { type Converter, requiredJson, requireSetting } from "./converter.js";
import { convertDecoder, type LlamaConfig } from "./llama.js";
import { type Tensor, valueCount } from "./tensors.js";

interface GraniteConfig extends LlamaConfig {
  layer_types?: string[];
  num_local_experts?: number;
  position_embedding_type?: string;
  shared_intermediate_size: number;
  attention_multiplier: number;
  embedding_multiplier: number;
  residual_multiplier: number;
  logits_scaling: number;
}

/** Granite stacks the two matrices that Llama calls gate and up. */
function asLlama(tensor: Tensor): Tensor[] {
  const name = tensor.name.replace("shared_mlp.output_linear", "mlp.down_proj");
  if (!name.includes("shared_mlp.input_linear")) return [{ ...tensor, name }];
  const shape = tensor.shape.with(0, (tensor.shape[0] ?? 0) / 2);
  return ["gate", "up"].map((half, at) => ({
    name: name.replace("shared_mlp.input_linear", `mlp.${half}_proj`),
    shape,
    read: (start, count) => tensor.read(at * valueCount(shape) + start, count),
  }));
}

/** The Granite 4 models that have no Mamba layers and no experts, and so are Llamas with four scales. */
export const convertGranite: Converter = async (checkpoint) => {
  const config = await requiredJson<GraniteConfig>(checkpoint, "config.json");
  // Without the list, Transformers makes every layer a Mamba.
  for (const layer of config.layer_types ?? ["mamba"])
    requireSetting("layer_types", layer, "attention", "full_attention");
  requireSetting("num_local_experts", config.num_local_experts, 0);
  requireSetting("position_embedding_type", config.position_embedding_type, "rope");
  const convert = await convertDecoder(checkpoint, config, "granite", {
    feed_forward_length: config.shared_intermediate_size,
    "attention.scale": { float: config.attention_multiplier },
    embedding_scale: { float: config.embedding_multiplier },
    residual_scale: { float: config.residual_multiplier },
    logit_scale: { float: config.logits_scaling },
  });
  return (tensors) => convert(tensors.flatMap(asLlama));
};
