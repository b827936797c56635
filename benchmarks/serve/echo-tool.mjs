// The servers in this folder are plain JavaScript, so that no compiler's start-up is timed with them.
export const ECHO_TOOL = {
  name: "echo",
  description: "Returns the text that it is given.",
  inputSchema: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
};
