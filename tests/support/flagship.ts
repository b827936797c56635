// OpenAI's API for a model that always reasons, as its SDK's types and its users' reports describe it.

const SHARED = "model tools tool_choice parallel_tool_calls temperature top_p store metadata service_tier";
const FIELDS = {
  "/v1/chat/completions": `${SHARED} messages seed max_tokens max_completion_tokens reasoning_effort verbosity`,
  "/v1/responses": `${SHARED} input include max_output_tokens reasoning text`,
};
const EFFORTS = [undefined, "low", "medium", "high", "xhigh"];
/** Tokens that it spends before it says anything. */
const THOUGHT = 300;

const refusal = (message, param = null, status = 400) => ({
  status,
  body: { error: { message, type: "invalid_request_error", param, code: null } },
});

function faultInHistory(input) {
  for (const [at, item] of input.entries()) {
    const [before, after] = [input[at - 1], input[at + 1]];
    if (item.type === "reasoning" && !item.encrypted_content) return `Item with id '${item.id}' not found.`;
    if (item.type === "reasoning" && after?.id !== item.id.replace("rs", "fc"))
      return `Item '${item.id}' of type 'reasoning' was provided without its required following item.`;
    if (item.type === "function_call" && item.id && before?.type !== "reasoning")
      return `Item '${item.id}' of type 'function_call' was provided without its required 'reasoning' item.`;
    if (item.type === "function_call" && after?.call_id !== item.call_id)
      return "No tool output found for function call.";
    if (!item.type && !["system", "developer", "user", "assistant"].includes(item.role)) return "Invalid role.";
  }
  return undefined;
}

function refusalOf(url, body) {
  const isChat = url === "/v1/chat/completions";
  const unknown = Object.keys(body).find((field) => !FIELDS[url].split(" ").includes(field));
  if (unknown) return refusal(`Unknown parameter: '${unknown}'.`, unknown);
  if ("max_tokens" in body)
    return refusal("Unsupported parameter: 'max_tokens' is not supported with this model.", "max_tokens");
  const [param, effort] = isChat
    ? ["reasoning_effort", body.reasoning_effort]
    : ["reasoning.effort", body.reasoning?.effort];
  if (!EFFORTS.includes(effort))
    return refusal(`Unsupported value: '${param}' does not support '${effort}' with this model.`, param);
  if ((body.temperature ?? 1) !== 1)
    return refusal("Unsupported parameter: 'temperature' is not supported with this model.", "temperature");
  if (isChat && body.tools) {
    return refusal(
      `Function tools with reasoning_effort are not supported for ${body.model} in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.`,
      "reasoning_effort",
    );
  }
  if (isChat) return undefined;
  if (body.tools?.some(({ name }) => !name))
    return refusal("Missing required parameter: 'tools[0].name'.", "tools[0].name");
  const fault = faultInHistory(body.input);
  return fault && refusal(fault, "input");
}

/** The status and body for a request. `decide(body)` gives words, or a call as `{ name, args }`. */
export function flagship({ url, body }, decide) {
  if (url === "/v1/models") return { status: 200, body: { data: [{ id: "m", owned_by: "system" }] } };
  const refused = refusalOf(url, body);
  if (refused) return refused;
  const decided = decide(body);
  const tool = body.tools?.find(({ name }) => name === decided.name);
  // Without `strict: false`, every parameter is filled.
  const filler = tool?.strict === false ? [] : Object.keys(tool?.parameters.properties ?? {}).map((key) => [key, ""]);
  const whole = tool ? JSON.stringify({ ...Object.fromEntries(filler), ...decided.args }) : decided;
  // A character stands for a token.
  const text = whole.slice(
    0,
    Math.max(0, (body.max_output_tokens ?? body.max_completion_tokens ?? Infinity) - THOUGHT),
  );
  const [cut, read, details] = [text !== whole, JSON.stringify(body).length, { reasoning_tokens: THOUGHT }];
  if (body.messages) {
    const choices = [{ message: { role: "assistant", content: text }, finish_reason: cut ? "length" : "stop" }];
    const usage = { prompt_tokens: read, completion_tokens: THOUGHT + text.length, completion_tokens_details: details };
    return { status: 200, body: { model: body.model, choices, usage } };
  }
  const at = body.input.length;
  const thought = { type: "reasoning", id: `rs_${at}`, summary: [], encrypted_content: "c2VhbGVk" };
  const said = tool
    ? { type: "function_call", id: `fc_${at}`, call_id: `call_${at}`, name: tool.name, arguments: text }
    : { type: "message", id: `msg_${at}`, role: "assistant", content: [{ type: "output_text", text }] };
  return {
    status: 200,
    body: {
      model: body.model,
      status: cut ? "incomplete" : "completed",
      error: null,
      incomplete_details: cut ? { reason: "max_output_tokens" } : null,
      output: text ? [thought, said] : [thought],
      usage: {
        input_tokens: read,
        input_tokens_details: { cached_tokens: 64, cache_write_tokens: 8 },
        output_tokens: THOUGHT + text.length,
        output_tokens_details: details,
      },
    },
  };
}
