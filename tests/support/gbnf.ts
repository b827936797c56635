const PIECE = /"(?:[^"\\]|\\.)*"|\[(?:[^\]\\]|\\.)*\]|\{\d+(?:,\d*)?\}|[\w-]+|\S/g;
const CHARACTERS = [...'abeEu09 47-+.,:{}[]"\\/\n\té😀'];
const REPEATS = { "?": [0, 1], "*": [0, Infinity], "+": [1, Infinity] };
/** Past this depth the first choice and the fewest repeats are taken, so that recursion ends. */
const DEEPEST = 40;

/** A function that writes a random sentence of a GBNF rule. It shares no code with the grammar's writer. */
export function sentenceWriter(gbnf: string, random) {
  const rules = new Map(gbnf.split("\n").map((line) => line.split(/ ::= (.*)/s, 2)));
  const parsed = new Map();

  function choices(pieces) {
    const options = [[]];
    for (let piece = pieces.shift(); piece !== undefined && piece !== ")"; piece = pieces.shift()) {
      const sequence = options.at(-1);
      if (piece === "|") options.push([]);
      else if (piece in REPEATS || piece.startsWith("{")) sequence.push(repeated(sequence.pop(), piece));
      else sequence.push(piece === "(" ? choices(pieces) : atom(piece));
    }
    return (depth) => options[depth > DEEPEST ? 0 : random.int(options.length)].map((write) => write(depth)).join("");
  }

  function repeated(write, sign) {
    const [least, most = least] =
      REPEATS[sign] ??
      sign
        .slice(1, -1)
        .split(",")
        .map((bound) => (bound ? Number(bound) : Infinity));
    return (depth) => {
      const count = depth > DEEPEST ? least : Math.min(most, least + random.int(most > 1 ? 4 : 2));
      return Array.from({ length: count }, () => write(depth + 4)).join("");
    };
  }

  function atom(piece) {
    if (piece.startsWith('"')) return () => piece.slice(1, -1).replace(/\\(.)/g, "$1");
    if (!piece.startsWith("[")) return (depth) => rule(piece)(depth + 1);
    const allowed = [...CHARACTERS, ..."123568"].filter((char) => new RegExp(piece, "u").test(char));
    return () => allowed[random.int(allowed.length)];
  }

  function rule(name) {
    if (!parsed.has(name)) parsed.set(name, choices(rules.get(name).match(PIECE)));
    return parsed.get(name);
  }

  return (name: string): string => rule(name)(0);
}
