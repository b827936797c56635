// Made-up transcripts, for logic. tests/usage/hosts.programs.test.ts has the real hosts write theirs.

export const jsonl = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

let serial = 0;
export const claudeLine = (type, content, more = {}) => ({
  type,
  sessionId: "s",
  uuid: `u${++serial}`,
  message: { content },
  ...more,
});

/** A request, and then its steps: a reply, or `[name, input, result]`, where the result is added to its block. */
export function claudeTurn(request, ...steps) {
  return [
    claudeLine("user", request),
    ...steps.flatMap((step) => {
      if (typeof step === "string") return [claudeLine("assistant", [{ type: "text", text: step }])];
      const [[name, input = {}, result = {}, more], id] = [step, `c${++serial}`];
      return [
        claudeLine("assistant", [{ type: "tool_use", id, name, input }]),
        claudeLine("user", [{ type: "tool_result", tool_use_id: id, content: "Fine.", ...result }], more),
      ];
    }),
  ];
}

export const failing = (content) => ({ is_error: true, content });
