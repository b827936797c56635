// tooltrial --provider examples/custom-provider/notes.mjs --max-notes 100
import { defineProvider, defineTool, Refusal } from "tooltrial/provider";

/** @type {import("tooltrial/provider").ProviderPlugin} */
export default {
  name: "notes",
  options: { "max-notes": { type: "number", description: "How many notes to keep (default 1000)" } },
  create({ "max-notes": maxNotes = 1000 }) {
    const notes = [];

    const addNote = defineTool(
      {
        name: "add_note",
        description: "Adds a note.",
        inputSchema: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
      },
      ({ text }) => {
        if (notes.length >= maxNotes) throw new Refusal(`The notebook is full: it holds ${maxNotes} notes.`);
        notes.unshift(text);
        return "Saved.";
      },
    );

    const findNotes = defineTool(
      {
        name: "find_notes",
        description: "Finds notes.",
        inputSchema: {
          type: "object",
          properties: { query: { type: "string" }, limit: { type: "integer", minimum: 1, default: 10 } },
          required: ["query"],
        },
        annotations: { readOnlyHint: true },
      },
      ({ query, limit }) => {
        const found = notes.filter((note) => note.includes(query)).slice(0, limit);
        return found.join("\n") || "No note holds that.";
      },
    );

    return defineProvider({ name: "notes", tools: [addNote, findNotes] });
  },
};
