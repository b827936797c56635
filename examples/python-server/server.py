"""An MCP server that takes its wording from `tooltrial --print-surface`. It needs only the standard library.

    tooltrial --print-surface --descriptions ../descriptions --description-set task-led \\
        -- python3 server.py > surface.json
    python3 server.py surface.json
"""

import json
import sys
from pathlib import Path

notes: list[str] = []


def add_note(text: str) -> str:
    notes.insert(0, text)
    return "Saved."


def find_notes(query: str, limit: int = 10) -> str:
    return "\n".join([note for note in notes if query in note][:limit]) or "No note holds that."


HANDLERS = {"add_note": add_note, "find_notes": find_notes}
OWN_TOOLS = [
    {
        "name": "add_note",
        "description": "Adds a note.",
        "inputSchema": {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]},
    },
    {
        "name": "find_notes",
        "description": "Finds notes.",
        "inputSchema": {
            "type": "object",
            "properties": {"query": {"type": "string"}, "limit": {"type": "integer", "default": 10}},
            "required": ["query"],
        },
    },
]


class Surface:
    """The part to copy, whichever MCP library you use: the list, the instructions, and the way back to your names."""

    def __init__(self, snapshot: dict) -> None:
        self.instructions = snapshot.get("instructions")
        self.entries = {tool["name"]: tool for tool in snapshot["tools"]}

    def tools(self) -> list[dict]:
        extra = ("schemaHash", "source")
        return [{key: value for key, value in tool.items() if key not in extra} for tool in self.entries.values()]

    def resolve(self, name: str, arguments: dict) -> tuple[str, dict]:
        """A call's original name, and its arguments with the advertised defaults."""
        if name not in self.entries:
            raise ValueError(f'Unknown tool "{name}".')
        tool = self.entries[name]
        properties = tool["inputSchema"].get("properties", {})
        defaults = {key: schema["default"] for key, schema in properties.items() if "default" in schema}
        return tool.get("source", {}).get("originalName", name), {**defaults, **arguments}


def call(surface: Surface, params: dict) -> dict:
    try:
        name, arguments = surface.resolve(params["name"], params.get("arguments") or {})
        return {"content": [{"type": "text", "text": HANDLERS[name](**arguments)}]}
    except (TypeError, ValueError) as error:
        return {"content": [{"type": "text", "text": str(error)}], "isError": True}


def answer(surface: Surface, method: str, params: dict) -> dict:
    if method == "initialize":
        info = {"name": "notes", "version": "1.0.0"}
        result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}
        return {"result": {**result, "instructions": surface.instructions} if surface.instructions else result}
    if method == "tools/list":
        return {"result": {"tools": surface.tools()}}
    if method == "tools/call":
        return {"result": call(surface, params)}
    return {"result": {}} if method == "ping" else {"error": {"code": -32601, "message": "Method not found"}}


def main() -> None:
    # From bytes, so that the UTF-16 which Windows PowerShell's ">" writes is read too.
    surface = Surface(json.loads(Path(sys.argv[1]).read_bytes()) if sys.argv[1:] else {"tools": OWN_TOOLS})
    for line in sys.stdin.buffer:
        request = json.loads(line)
        if "id" in request:
            body = answer(surface, request["method"], request.get("params") or {})
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **body}), flush=True)


if __name__ == "__main__":
    main()
